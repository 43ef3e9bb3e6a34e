package dev.flinkpool.cli.input;

import static java.util.stream.Collectors.toList;

import dev.flinkpool.cli.report.CommandException;
import dev.flinkpool.config.NodePool;
import dev.flinkpool.config.PoolSettings;
import dev.flinkpool.config.WorkloadKind;
import dev.flinkpool.flink.SpecKeys;
import dev.flinkpool.pod.ModelJson;
import dev.flinkpool.pod.WorkloadFactory;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.TaskManagerOptions;
import org.apache.flink.kubernetes.configuration.KubernetesConfigOptions;
import org.apache.flink.kubernetes.entrypoint.KubernetesWorkerResourceSpecFactory;
import org.apache.flink.kubernetes.shaded.com.fasterxml.jackson.databind.ObjectMapper;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.HasMetadata;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.PodTemplateSpec;
import org.apache.flink.kubernetes.utils.Constants;
import org.apache.flink.kubernetes.utils.KubernetesUtils;
import org.apache.flink.runtime.clusterframework.TaskExecutorProcessSpec;
import org.apache.flink.runtime.clusterframework.TaskExecutorProcessUtils;
import org.apache.flink.runtime.resourcemanager.WorkerResourceSpec;

/** What a JobManager would make of the input, worked out with the JobManager's own code. */
public final class Blueprint {
    private static final int LONGEST_NAMESPACE = 63;
    private static final List<String> SUPPORTED_VERSIONS =
            List.of("v1_20", "v2_0", "v2_1", "v2_2", "v2_3");
    private static final String SAMPLE_ID = "flink-cluster";
    private static final String SAMPLE_MEMORY = "1728m";
    public static final String SAMPLE_UID = "00000000-0000-0000-0000-000000000000";

    private final Input input;
    private final Configuration flinkConfig;
    private final WorkloadKind kind;
    private final Optional<PoolSettings> settings;
    private final List<String> warnings = new ArrayList<>();

    public Blueprint(Input input) {
        this.input = input;
        flinkConfig = input.submitted(warnings::add);
        kind = PoolSettings.workloadOf(flinkConfig);
        warnings.addAll(PoolSettings.warningsOf(flinkConfig));
        input.flinkVersion().ifPresent(this::judgeVersion);
        if (kind == WorkloadKind.NONE) {
            settings = Optional.empty();
            warnings.add(
                    "kubernetes.pool.workload is none or not set, so Flink's own driver runs.");
            return;
        }
        settings = Optional.of(PoolSettings.parse(flinkConfig));
        if (input.isForOperator() && kind != WorkloadKind.DEPLOYMENT) {
            warnings.add(
                    "The operator's default Role allows only kubernetes.pool.workload=deployment. Apply the Role that --rbac prints.");
        }
        fillInWhatTheClientWould();
        // The cluster id also names a Service, which must start with a letter.
        requireName(
                KubernetesConfigOptions.CLUSTER_ID,
                "[a-z]",
                Constants.MAXIMUM_CHARACTERS_OF_CLUSTER_ID);
        requireName(KubernetesConfigOptions.NAMESPACE, "[a-z0-9]", LONGEST_NAMESPACE);
    }

    /** A later Flink may fit, which only the JobManager's check of the jar can tell. */
    private void judgeVersion(String version) {
        if (SUPPORTED_VERSIONS.contains(version)) {
            return;
        }
        String message =
                String.format(
                        "spec.flinkVersion is '%s'. The driver supports %s: use one, with its image.",
                        version, String.join(", ", SUPPORTED_VERSIONS));
        if (kind != WorkloadKind.NONE && !version.matches("v[2-9]_[0-9]+")) {
            throw CommandException.invalid(message);
        }
        warnings.add(message);
    }

    private void requireName(ConfigOption<String> option, String first, int longest) {
        String name = flinkConfig.get(option);
        if (!name.matches(first + "([-a-z0-9]*[a-z0-9])?") || name.length() > longest) {
            throw CommandException.invalid(
                    String.format(
                            "%s is '%s'. Use at most %d lower-case letters, digits and inner hyphens, starting with %s.",
                            option.key(), name, longest, first));
        }
    }

    private void fillInWhatTheClientWould() {
        if (!flinkConfig.contains(KubernetesConfigOptions.CLUSTER_ID)) {
            flinkConfig.set(KubernetesConfigOptions.CLUSTER_ID, SAMPLE_ID);
        }
        if (Stream.of(
                        TaskManagerOptions.TOTAL_PROCESS_MEMORY,
                        TaskManagerOptions.TOTAL_FLINK_MEMORY,
                        TaskManagerOptions.TASK_HEAP_MEMORY)
                .noneMatch(flinkConfig::contains)) {
            flinkConfig.setString(TaskManagerOptions.TOTAL_PROCESS_MEMORY.key(), SAMPLE_MEMORY);
            warnings.add("No TaskManager memory is set, so " + SAMPLE_MEMORY + " is assumed.");
        }
        KubernetesUtils.checkAndUpdatePortConfigOption(
                flinkConfig, TaskManagerOptions.RPC_PORT, Constants.TASK_MANAGER_RPC_PORT);
    }

    public WorkloadKind kind() {
        return kind;
    }

    /** Empty if the driver is off. */
    public Optional<PoolSettings> settings() {
        return settings;
    }

    public Configuration flinkConfig() {
        return flinkConfig;
    }

    public String namespace() {
        return flinkConfig.get(KubernetesConfigOptions.NAMESPACE);
    }

    public String serviceAccount() {
        return flinkConfig.get(KubernetesConfigOptions.JOB_MANAGER_SERVICE_ACCOUNT);
    }

    public boolean isForOperator() {
        return input.isForOperator();
    }

    /** A FlinkDeployment's {@code flinkVersion} as written, such as {@code v1_20}. */
    public Optional<String> flinkVersion() {
        return input.flinkVersion();
    }

    public Input input() {
        return input;
    }

    public List<String> warnings() {
        return warnings;
    }

    /** One for each pool, with TaskManagers of the default size. */
    public List<HasMetadata> workloads(List<NodePool> pools) {
        return input.asJobManager(() -> build(pools));
    }

    private List<HasMetadata> build(List<NodePool> pools) {
        WorkerResourceSpec size =
                KubernetesWorkerResourceSpecFactory.INSTANCE.createDefaultWorkerResourceSpec(
                        flinkConfig);
        TaskExecutorProcessSpec spec =
                TaskExecutorProcessUtils.processSpecFromWorkerResourceSpec(flinkConfig, size);
        WorkloadFactory factory =
                new WorkloadFactory(
                        flinkConfig,
                        flinkConfig,
                        input.taskManagerTemplate(),
                        settings.orElseThrow(),
                        SAMPLE_UID);
        return pools.stream()
                .map(pool -> factory.build(pool, spec, SpecKeys.of(size)))
                .collect(toList());
    }

    /** A claim may be a Fluid dataset's. Only the cluster can tell. */
    boolean mayUseDatasets() {
        PoolSettings parsed = settings.orElseThrow();
        return !parsed.cache().datasets().isEmpty()
                || Stream.concat(
                                Stream.of(
                                        input.taskManagerTemplate()
                                                .getPodWithoutMainContainer()
                                                .getSpec()),
                                workloads(parsed.pools()).stream()
                                        .map(workload -> podOf(workload).getSpec()))
                        .flatMap(pod -> ModelJson.orEmpty(pod.getVolumes()).stream())
                        .anyMatch(volume -> volume.getPersistentVolumeClaim() != null);
    }

    public static PodTemplateSpec podOf(HasMetadata workload) {
        ObjectMapper mapper = new ObjectMapper();
        return mapper.convertValue(
                mapper.valueToTree(workload).at("/spec/template"), PodTemplateSpec.class);
    }
}
