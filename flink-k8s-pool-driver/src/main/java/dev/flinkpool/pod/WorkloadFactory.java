package dev.flinkpool.pod;

import dev.flinkpool.config.NodePool;
import dev.flinkpool.config.PoolSettings;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.ResourceManagerOptions;
import org.apache.flink.kubernetes.configuration.KubernetesConfigOptions;
import org.apache.flink.kubernetes.kubeclient.FlinkPod;
import org.apache.flink.kubernetes.shaded.com.fasterxml.jackson.databind.node.JsonNodeFactory;
import org.apache.flink.kubernetes.shaded.com.fasterxml.jackson.databind.node.ObjectNode;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.ConfigMap;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.HasMetadata;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.ObjectMeta;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.ObjectMetaBuilder;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.OwnerReference;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.OwnerReferenceBuilder;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.PodTemplateSpec;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.PodTemplateSpecBuilder;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.apps.Deployment;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.apps.ReplicaSet;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.apps.StatefulSet;
import org.apache.flink.kubernetes.utils.Constants;
import org.apache.flink.runtime.clusterframework.TaskExecutorProcessSpec;
import org.jspecify.annotations.Nullable;

/**
 * Builds the workload for a pool and a resource spec, with no replicas. Its name is a hash of all
 * that is in it, so a template never changes under a name, and a new JobManager finds the same
 * name. Safe to share between threads.
 */
public final class WorkloadFactory {
    private final FlinkPodSource flinkPods;
    private final PoolSettings settings;
    private final String clusterId;
    private final String namespace;
    private final HoldHook hold;
    private final String ownerUid;
    private final boolean redundant;
    private volatile boolean resolvesSidecarPorts = true;
    private volatile AgentMount agent;
    private volatile Consumer<PodTemplateSpec> firstDecorator = template -> {};

    /**
     * Takes what Flink's own driver builds its pods from.
     *
     * @param clientConfig the configuration file, which the TaskManagers also have
     * @param ownerUid the UID of the JobManager's Deployment
     */
    public WorkloadFactory(
            Configuration flinkConfig,
            Configuration clientConfig,
            FlinkPod template,
            PoolSettings settings,
            String ownerUid) {
        this.flinkPods = new FlinkPodSource(flinkConfig, clientConfig, template, settings);
        this.settings = settings;
        this.clusterId = flinkConfig.get(KubernetesConfigOptions.CLUSTER_ID);
        this.namespace = flinkConfig.get(KubernetesConfigOptions.NAMESPACE);
        this.hold =
                new HoldHook(
                        settings.handoverTimeout(),
                        HoldHook.restProbe(flinkConfig),
                        HoldHook.rpcConnection(flinkConfig));
        this.ownerUid = ownerUid;
        this.redundant = flinkConfig.get(ResourceManagerOptions.REDUNDANT_TASK_MANAGER_NUM) > 0;
        this.agent = new AgentMount(owner(), AgentMount.OFFICIAL_LIB);
    }

    /** For an image whose lib/ may not be where the official one has it. Call it first. */
    public WorkloadFactory withLibFolder(@Nullable String folder) {
        if (folder != null) {
            agent = new AgentMount(owner(), folder);
        }
        return this;
    }

    /** Whether a Service finds a native sidecar's port by its name. Call it first. */
    public WorkloadFactory resolvingSidecarPorts(boolean resolves) {
        resolvesSidecarPorts = resolves;
        return this;
    }

    /** What the pods mount the agent from, if they do. */
    public Optional<ConfigMap> agentMap() {
        return settings.agentEnabled() ? Optional.of(agent.configMap()) : Optional.empty();
    }

    /** Sets a step that sees each pod as the user and the pool's patches left it. Call it first. */
    public WorkloadFactory decoratingFirst(Consumer<PodTemplateSpec> decorator) {
        firstDecorator = decorator;
        return this;
    }

    /**
     * Returns a ReplicaSet, StatefulSet or Deployment.
     *
     * @throws IllegalConfigurationException if the pod template or the pool's tweaks cannot be used
     */
    public HasMetadata build(NodePool pool, TaskExecutorProcessSpec spec, String specKey) {
        return build(pool, spec, specKey, Set.of());
    }

    /** The same, under a name that is not among those {@code taken}. */
    public HasMetadata build(
            NodePool pool, TaskExecutorProcessSpec spec, String specKey, Set<String> taken) {
        PodTemplateSpec flinkPod = flinkPods.build(spec);
        HasMetadata unnamed = assemble(WorkloadName.PLACEHOLDER, pool, flinkPod, specKey);
        HasMetadata workload =
                assemble(WorkloadName.of(clusterId, unnamed, taken), pool, flinkPod, specKey);
        // They follow from what was hashed, and stay out of the hash so that names are kept.
        UsersLabels.copyUp(workload);
        return workload;
    }

    private HasMetadata assemble(
            String name, NodePool pool, PodTemplateSpec flinkPod, String specKey) {
        Map<String, String> labels =
                Map.of(
                        Marks.WORKLOAD_LABEL,
                        name,
                        Marks.OWNER_LABEL,
                        ownerUid,
                        Marks.POOL_LABEL,
                        pool.name());
        PodTemplateSpec template =
                new PodTemplateSpecBuilder(flinkPod)
                        .editMetadata()
                        .addToLabels(labels)
                        .endMetadata()
                        .editSpec()
                        .withRestartPolicy("Always")
                        .addNewSchedulingGate()
                        .withName(Marks.GATE)
                        .endSchedulingGate()
                        .endSpec()
                        .build();

        ObjectNode workload = JsonNodeFactory.instance.objectNode();
        workload.set("metadata", ModelJson.tree(metadata(name, labels, pool, specKey)));
        ObjectNode body = workload.putObject("spec").put("replicas", 0);
        body.putObject("selector").putObject("matchLabels").put(Marks.WORKLOAD_LABEL, name);
        body.set("template", ModelJson.tree(template));

        switch (settings.workload()) {
            case REPLICASET:
                ReplicaSet replicaSet = PoolTweaks.apply(pool, workload, ReplicaSet.class);
                decorate(replicaSet.getSpec().getTemplate(), pool);
                return replicaSet;
            case STATEFULSET:
                body.put("podManagementPolicy", "Parallel")
                        .putObject("updateStrategy")
                        .put("type", "OnDelete");
                settings.volume()
                        .ifPresent(volume -> LocalVolume.addClaimTemplate(body, volume, labels));
                StatefulSet statefulSet = PoolTweaks.apply(pool, workload, StatefulSet.class);
                PodTemplateSpec pod = statefulSet.getSpec().getTemplate();
                // The controller overwrites each pod's subdomain with this.
                statefulSet
                        .getSpec()
                        .setServiceName(
                                Objects.requireNonNullElse(pod.getSpec().getSubdomain(), ""));
                decorate(pod, pool);
                return statefulSet;
            case DEPLOYMENT:
                Deployment deployment = PoolTweaks.apply(pool, workload, Deployment.class);
                decorate(deployment.getSpec().getTemplate(), pool);
                return deployment;
            default:
                throw new IllegalStateException("Flink's own driver has no workloads.");
        }
    }

    /** Runs after the pool's patches, so that they merge with these as the user's template does. */
    private void decorate(PodTemplateSpec template, NodePool pool) {
        List<PodDecorator> decorators = new ArrayList<>();
        decorators.add(firstDecorator::accept);
        decorators.add(new ControllerRules());
        decorators.add(new ParkedCost());
        decorators.add(new PoolPlacement(pool));
        decorators.add(new SameZoneAffinity(settings.sameZone(), ownerUid));
        decorators.add(new NeighbourAffinity(settings.affinityMode(), clusterId, redundant));
        settings.volume().ifPresent(volume -> decorators.add(new LocalVolume()));
        decorators.add(GracePeriods::note);
        if (settings.nativeSidecars()) {
            decorators.add(new NativeSidecars(resolvesSidecarPorts));
        }
        if (settings.agentEnabled()) {
            decorators.add(agent);
        }
        if (settings.handoverEnabled()) {
            decorators.add(hold);
        }
        decorators.forEach(decorator -> decorator.decorate(template));
    }

    private ObjectMeta metadata(
            String name, Map<String, String> labels, NodePool pool, String specKey) {
        return new ObjectMetaBuilder()
                .withName(name)
                .withNamespace(namespace)
                // The operator would take a Deployment with all of Flink's labels for a
                // JobManager's.
                .addToLabels(Constants.LABEL_APP_KEY, clusterId)
                .addToLabels(labels)
                .addToAnnotations(Marks.FORMAT_ANNOTATION, Marks.FORMAT)
                .addToAnnotations(Marks.SPEC_ANNOTATION, specKey)
                .addToAnnotations(Marks.REVISION_ANNOTATION, pool.revision())
                .addToOwnerReferences(owner())
                .build();
    }

    /** Makes an object go when the cluster does. */
    public OwnerReference owner() {
        return new OwnerReferenceBuilder()
                .withApiVersion("apps/v1")
                .withKind("Deployment")
                .withName(clusterId)
                .withUid(ownerUid)
                // As a controller, the Deployment would disown a ReplicaSet that it does not
                // select.
                .withController(false)
                .withBlockOwnerDeletion(true)
                .build();
    }
}
