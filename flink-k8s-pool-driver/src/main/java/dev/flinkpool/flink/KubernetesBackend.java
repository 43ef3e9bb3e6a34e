package dev.flinkpool.flink;

import dev.flinkpool.cache.CacheAffinity;
import dev.flinkpool.config.EvictionPolicy;
import dev.flinkpool.config.PoolSettings;
import dev.flinkpool.config.WorkloadKind;
import dev.flinkpool.engine.ClusterPort;
import dev.flinkpool.engine.Engine;
import dev.flinkpool.kube.AgentMap;
import dev.flinkpool.kube.ApiObjectReader;
import dev.flinkpool.kube.ClusterTopology;
import dev.flinkpool.kube.ExclusiveClaims;
import dev.flinkpool.kube.JobManagerMarks;
import dev.flinkpool.kube.JobManagerPods;
import dev.flinkpool.kube.KubeApi;
import dev.flinkpool.kube.KubeCluster;
import dev.flinkpool.kube.LastRelease;
import dev.flinkpool.kube.LivePools;
import dev.flinkpool.kube.OperatorAutoscaler;
import dev.flinkpool.kube.PoolTrial;
import dev.flinkpool.kube.Rights;
import dev.flinkpool.kube.ServerVersion;
import dev.flinkpool.kube.StatusMap;
import dev.flinkpool.kube.Templates;
import dev.flinkpool.observe.KubernetesEvents;
import dev.flinkpool.plan.Notice;
import dev.flinkpool.plan.Reason;
import dev.flinkpool.pod.DiskLimits;
import dev.flinkpool.pod.WorkloadFactory;
import java.io.File;
import java.time.Clock;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.Executor;
import org.apache.flink.configuration.ConfigConstants;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.GlobalConfiguration;
import org.apache.flink.configuration.IllegalConfigurationException;
import org.apache.flink.kubernetes.configuration.KubernetesConfigOptions;
import org.apache.flink.kubernetes.entrypoint.KubernetesWorkerResourceSpecFactory;
import org.apache.flink.kubernetes.kubeclient.FlinkKubeClient;
import org.apache.flink.kubernetes.kubeclient.FlinkKubeClientFactory;
import org.apache.flink.kubernetes.kubeclient.FlinkPod;
import org.apache.flink.kubernetes.pool.LeaderTransfer;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.apps.Deployment;
import org.apache.flink.kubernetes.utils.Constants;
import org.apache.flink.kubernetes.utils.KubernetesUtils;
import org.apache.flink.runtime.clusterframework.TaskExecutorProcessSpec;
import org.apache.flink.runtime.clusterframework.TaskExecutorProcessUtils;
import org.apache.flink.runtime.jobmanager.HighAvailabilityMode;
import org.apache.flink.runtime.resourcemanager.WorkerResourceSpec;
import org.jspecify.annotations.Nullable;

/** Puts the parts together that connect the driver to a real cluster. */
final class KubernetesBackend implements Backend {
    private final Configuration flinkConfig;
    private final Configuration clientConfig;
    private final PoolSettings settings;
    private final @Nullable String webInterfaceUrl;
    private final String clusterId;
    private final String defaultSpec;

    /** For the few things that must be done exactly as Flink's own driver does them. */
    private @Nullable FlinkKubeClient stockClient;

    private @Nullable KubeApi api;
    private @Nullable KubeCluster cluster;
    private @Nullable ClusterTopology topology;
    private @Nullable LivePools pools;
    private @Nullable LastRelease lastRelease;
    private @Nullable JobManagerMarks marks;
    private @Nullable Deployment deployment;
    private @Nullable StatusMap statusMap;
    private Optional<LeaderTransfer> lastLeadersMove = Optional.empty();

    KubernetesBackend(
            Configuration flinkConfig, PoolSettings settings, @Nullable String webInterfaceUrl) {
        this.flinkConfig = flinkConfig;
        this.clientConfig = GlobalConfiguration.loadConfiguration();
        this.settings = settings;
        this.webInterfaceUrl = webInterfaceUrl;
        this.clusterId = flinkConfig.get(KubernetesConfigOptions.CLUSTER_ID);
        this.defaultSpec = SpecKeys.of(configuredSize());
    }

    @Override
    public ClusterPort connect(Executor engineThread, Observers observers) throws Exception {
        FlinkKubeClient stock =
                FlinkKubeClientFactory.getInstance()
                        .fromConfiguration(flinkConfig, "resourcemanager");
        stockClient = stock;
        KubeApi kube = new KubeApi(flinkConfig, engineThread, observers);
        api = kube;
        ServerVersion server = new ServerVersion(kube.client());
        Optional<String> tooOld = server.problem();
        if (tooOld.isPresent()) {
            throw new IllegalConfigurationException(tooOld.get());
        }
        new Rights(kube).require(Rights.required(settings, flinkConfig));

        topology = new ClusterTopology(kube, settings);
        CacheAffinity cache =
                new CacheAffinity(
                        settings,
                        kube.client().getNamespace(),
                        new ApiObjectReader(kube.client()),
                        topology,
                        Clock.systemUTC(),
                        text -> kube.announce(Notice.of(Reason.CACHE_AFFINITY, text)));
        WorkloadFactory factory =
                new WorkloadFactory(
                                flinkConfig,
                                clientConfig,
                                podTemplate(stock),
                                settings,
                                readDeployment(kube).getMetadata().getUid())
                        .resolvingSidecarPorts(server.resolvesSidecarPorts())
                        .withLibFolder(System.getenv(ConfigConstants.ENV_FLINK_LIB_DIR))
                        .decoratingFirst(cache::decorate);
        if (new Rights(kube).has(KubernetesEvents.RIGHT)) {
            observers.add(new KubernetesEvents(kube, factory.owner()));
        }
        Templates templates =
                new Templates(
                        (pool, spec, taken) -> factory.build(pool, processSpec(spec), spec, taken));
        StatusMap status = StatusMap.open(kube, factory.owner());
        observers.add(status);
        observers.add(status.activity);
        statusMap = status;
        marks =
                new JobManagerMarks(
                        kube,
                        clusterId,
                        HighAvailabilityMode.isHighAvailabilityModeActivated(flinkConfig));
        observers.add(marks);
        // A bad template or patch must stop the start, and not the first request.
        pools =
                LivePools.start(
                        kube,
                        settings,
                        new PoolTrial(kube, settings.workload(), templates, defaultSpec),
                        status);
        factory.agentMap().ifPresent(map -> AgentMap.keep(kube, map));
        if (settings.handoverEnabled()) {
            lastRelease = new LastRelease(kube, factory.owner());
        }
        HostNetworkPorts.publish(flinkConfig, stock, webInterfaceUrl);
        cluster =
                new KubeCluster(
                        kube,
                        settings.workload(),
                        factory.owner(),
                        templates,
                        topology,
                        settings.handoverEnabled()
                                ? List.of(
                                        cache::admit,
                                        DiskLimits::annotate,
                                        new ExclusiveClaims(kube))
                                : List.of(cache::admit),
                        status);
        return cluster;
    }

    @Override
    public String defaultSpec() {
        return defaultSpec;
    }

    @Override
    public void watch(Engine engine) {
        KubeApi kube = Objects.requireNonNull(api);
        JobManagerMarks jobManagers = Objects.requireNonNull(marks);
        if (settings.handoverEnabled()) {
            Objects.requireNonNull(topology)
                    .watchNodes(
                            news -> {
                                jobManagers.nodesChanged(news);
                                kube.onEngineThread(() -> engine.view().nodesChanged(news));
                            });
        }
        Objects.requireNonNull(cluster).watch(engine.view());
        if (settings.handoverEnabled() && settings.workload() == WorkloadKind.STATEFULSET) {
            Objects.requireNonNull(topology)
                    .watchBudgets(
                            workloads ->
                                    kube.onEngineThread(
                                            () -> engine.view().budgetsChanged(workloads)));
        }
        JobManagerPods listed = JobManagerPods.list(kube.client(), clusterId, "0");
        listed.ownNode().ifPresent(engine.view()::ownNodeIs);
        lastLeadersMove =
                Objects.requireNonNull(statusMap)
                        .activity
                        .lead(listed)
                        .filter(any -> settings.handoverEnabled());
        OperatorAutoscaler.follow(
                kube, Objects.requireNonNull(deployment), settings, engine::setEvictionInterval);
        Objects.requireNonNull(pools).feed(engine::setPools);
        kube.stopOwnRetries();
        if (settings.evictionPolicy() != EvictionPolicy.NONE) {
            jobManagers.keep();
        }
    }

    @Override
    public Optional<LeaderTransfer> lastLeadersMove() {
        return lastLeadersMove;
    }

    @Override
    public void deleteCluster() {
        if (lastRelease != null) {
            lastRelease.beforeDeletingTheCluster();
        }
        Objects.requireNonNull(stockClient).stopAndCleanupCluster(clusterId);
    }

    @Override
    public void close() {
        if (lastRelease != null) {
            lastRelease.ifNoJobManagerFollows();
        }
        if (api != null) {
            api.close();
        }
        if (stockClient != null) {
            stockClient.close();
        }
    }

    /** Flink takes the total memory out of the configuration that it gives a driver. */
    private WorkerResourceSpec configuredSize() {
        Configuration whole = new Configuration(clientConfig);
        whole.addAll(flinkConfig);
        return KubernetesWorkerResourceSpecFactory.INSTANCE.createDefaultWorkerResourceSpec(whole);
    }

    private TaskExecutorProcessSpec processSpec(String spec) {
        return TaskExecutorProcessUtils.processSpecFromWorkerResourceSpec(
                flinkConfig, SpecKeys.parse(spec));
    }

    private static FlinkPod podTemplate(FlinkKubeClient stock) {
        File file = KubernetesUtils.getTaskManagerPodTemplateFileInPod();
        return file.exists()
                ? KubernetesUtils.loadPodFromTemplateFile(
                        stock, file, Constants.MAIN_CONTAINER_NAME)
                : new FlinkPod.Builder().build();
    }

    private Deployment readDeployment(KubeApi kube) {
        Deployment owner = kube.client().apps().deployments().withName(clusterId).get();
        if (owner == null) {
            throw new IllegalConfigurationException(
                    "%s is '%s', but namespace '%s' has no Deployment of that name to own the TaskManagers. Deploy with Flink's native Kubernetes mode, or correct the id.",
                    KubernetesConfigOptions.CLUSTER_ID.key(),
                    clusterId,
                    kube.client().getNamespace());
        }
        deployment = owner;
        return owner;
    }
}
