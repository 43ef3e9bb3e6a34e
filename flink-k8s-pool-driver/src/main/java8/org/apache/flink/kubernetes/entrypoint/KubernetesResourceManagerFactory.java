package org.apache.flink.kubernetes.entrypoint;

import dev.flinkpool.compat.JarVersion;
import dev.flinkpool.compat.LinkCheck;
import dev.flinkpool.config.PoolSettings;
import dev.flinkpool.config.WorkloadKind;
import dev.flinkpool.flink.GoingBack;
import dev.flinkpool.flink.PoolResourceManager;
import dev.flinkpool.flink.ResourceManagerParts;
import dev.flinkpool.leader.JobManagerProcess;
import dev.flinkpool.leader.StartCheck;
import dev.flinkpool.pod.LocalVolume;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.Executor;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.GlobalConfiguration;
import org.apache.flink.kubernetes.KubernetesResourceManagerDriver;
import org.apache.flink.kubernetes.KubernetesWorkerNode;
import org.apache.flink.kubernetes.configuration.KubernetesConfigOptions;
import org.apache.flink.kubernetes.configuration.KubernetesResourceManagerDriverConfiguration;
import org.apache.flink.kubernetes.kubeclient.FlinkKubeClient;
import org.apache.flink.kubernetes.kubeclient.FlinkKubeClientFactory;
import org.apache.flink.runtime.clusterframework.types.ResourceID;
import org.apache.flink.runtime.entrypoint.ClusterInformation;
import org.apache.flink.runtime.heartbeat.HeartbeatServices;
import org.apache.flink.runtime.highavailability.HighAvailabilityServices;
import org.apache.flink.runtime.metrics.MetricRegistry;
import org.apache.flink.runtime.metrics.groups.ResourceManagerMetricGroup;
import org.apache.flink.runtime.resourcemanager.ResourceManager;
import org.apache.flink.runtime.resourcemanager.ResourceManagerProcessContext;
import org.apache.flink.runtime.resourcemanager.ResourceManagerRuntimeServices;
import org.apache.flink.runtime.resourcemanager.ResourceManagerRuntimeServicesConfiguration;
import org.apache.flink.runtime.resourcemanager.active.ActiveResourceManagerFactory;
import org.apache.flink.runtime.resourcemanager.active.ResourceManagerDriver;
import org.apache.flink.runtime.rpc.FatalErrorHandler;
import org.apache.flink.runtime.rpc.RpcService;
import org.apache.flink.runtime.security.token.DelegationTokenManager;
import org.apache.flink.util.ConfigurationException;
import org.jspecify.annotations.Nullable;

/**
 * Stands in for Flink's class of this name, which is the only way in: Flink has no plug-in point
 * for a driver, and reads lib/ before flink-dist. It builds Flink's own driver unless a workload is
 * set and the jar fits. It is compiled for Java 8, so that it can say so there too.
 */
public class KubernetesResourceManagerFactory
        extends ActiveResourceManagerFactory<KubernetesWorkerNode> {
    private static final KubernetesResourceManagerFactory INSTANCE =
            new KubernetesResourceManagerFactory();

    private static final boolean IS_JAVA_8 =
            "1.8".equals(System.getProperty("java.specification.version"));

    private volatile Optional<JobManagerProcess> process = Optional.empty();

    private volatile @Nullable ResourceManagerProcessContext context;

    private KubernetesResourceManagerFactory() {}

    /** Every JobManager calls this once, before any part of it enters the election. */
    public static KubernetesResourceManagerFactory getInstance() {
        Configuration mounted = GlobalConfiguration.loadConfiguration();
        if (INSTANCE.isOn(mounted)) {
            StartCheck.requireWanted(mounted);
        }
        return INSTANCE;
    }

    /** Every JobManager calls this once, whether or not it will ever lead. */
    @Override
    public ResourceManagerProcessContext createResourceManagerProcessContext(
            Configuration configuration,
            ResourceID resourceId,
            RpcService rpcService,
            HighAvailabilityServices highAvailabilityServices,
            HeartbeatServices heartbeatServices,
            DelegationTokenManager delegationTokenManager,
            FatalErrorHandler fatalErrorHandler,
            ClusterInformation clusterInformation,
            @Nullable String webInterfaceUrl,
            MetricRegistry metricRegistry,
            String hostname,
            Executor ioExecutor)
            throws ConfigurationException {
        ResourceManagerProcessContext made =
                super.createResourceManagerProcessContext(
                        configuration,
                        resourceId,
                        rpcService,
                        highAvailabilityServices,
                        heartbeatServices,
                        delegationTokenManager,
                        fatalErrorHandler,
                        clusterInformation,
                        webInterfaceUrl,
                        metricRegistry,
                        hostname,
                        ioExecutor);
        if (isOn(configuration)) {
            process = JobManagerProcess.start(configuration, rpcService, highAvailabilityServices);
        }
        context = made;
        return made;
    }

    @Override
    @SuppressWarnings("unchecked") // Nothing outside a ResourceManager uses its worker type.
    public ResourceManager<KubernetesWorkerNode> createResourceManager(
            Configuration configuration,
            ResourceID resourceId,
            RpcService rpcService,
            UUID leaderSessionId,
            HeartbeatServices heartbeatServices,
            DelegationTokenManager delegationTokenManager,
            FatalErrorHandler fatalErrorHandler,
            ClusterInformation clusterInformation,
            @Nullable String webInterfaceUrl,
            ResourceManagerMetricGroup metricGroup,
            ResourceManagerRuntimeServices runtimeServices,
            Executor ioExecutor)
            throws Exception {
        if (!isOn(configuration)) {
            sayWhyItIsOff(configuration);
            return super.createResourceManager(
                    configuration,
                    resourceId,
                    rpcService,
                    leaderSessionId,
                    heartbeatServices,
                    delegationTokenManager,
                    fatalErrorHandler,
                    clusterInformation,
                    webInterfaceUrl,
                    metricGroup,
                    runtimeServices,
                    ioExecutor);
        }

        PoolSettings.warningsOf(configuration).forEach(log::warn);
        WorkloadKind workload = PoolSettings.workloadOf(configuration);
        log.info(
                "flink-k8s-pool is on: TaskManagers run under a {}. This is flink-k8s-pool {}.",
                workload.name().toLowerCase(Locale.ROOT),
                JarVersion.get());
        ResourceManager<?> pooled =
                PoolResourceManager.create(
                        new ResourceManagerParts(
                                Objects.requireNonNull(context),
                                leaderSessionId,
                                metricGroup,
                                runtimeServices,
                                process));
        return (ResourceManager<KubernetesWorkerNode>) pooled;
    }

    private boolean isOn(Configuration configuration) {
        return isAskedFor(configuration) && !misfit().isPresent();
    }

    /** Uses none of the jar's classes, which may not fit this Flink. */
    private static boolean isAskedFor(Configuration configuration) {
        String workload = configuration.toMap().get(PoolSettings.KEY_PREFIX + "workload");
        return workload != null && !workload.trim().equalsIgnoreCase("none");
    }

    private static Optional<String> misfit() {
        return IS_JAVA_8
                ? Optional.of(
                        "flink-k8s-pool does not work with Java 8. Use an image with Java 11 or later.")
                : LinkCheck.misfit();
    }

    private void sayWhyItIsOff(Configuration configuration) {
        if (isAskedFor(configuration)) {
            log.warn(
                    "Flink's own driver creates the TaskManager pods, although kubernetes.pool.workload is set. {}",
                    misfit().orElse(""));
        } else if (!IS_JAVA_8) {
            warnOfMisspeltKeys(configuration);
            log.info(
                    "flink-k8s-pool is off: Flink's own driver creates the TaskManager pods. Set kubernetes.pool.workload to turn it on. This is flink-k8s-pool {}.",
                    JarVersion.get());
        }
    }

    private void warnOfMisspeltKeys(Configuration configuration) {
        try {
            if (configuration.keySet().stream()
                    .anyMatch(key -> key.startsWith(PoolSettings.KEY_PREFIX))) {
                PoolSettings.warningsOf(configuration).forEach(log::warn);
            }
        } catch (LinkageError e) {
            log.warn("flink-k8s-pool does not work with this Flink, and cannot check its keys.", e);
        }
    }

    /** Changes the entry point's own configuration, since the jobs' schedulers read it too. */
    @Override
    protected Configuration getEffectiveConfigurationForResourceManager(
            Configuration configuration) {
        if (isOn(configuration)
                && PoolSettings.workloadOf(configuration) == WorkloadKind.STATEFULSET
                && PoolSettings.parse(configuration).volume().isPresent()) {
            LocalVolume.setDefaults(configuration);
        }
        return super.getEffectiveConfigurationForResourceManager(configuration);
    }

    @Override
    protected ResourceManagerDriver<KubernetesWorkerNode> createResourceManagerDriver(
            Configuration configuration, @Nullable String webInterfaceUrl, String rpcAddress) {
        String clusterId = configuration.get(KubernetesConfigOptions.CLUSTER_ID);
        FlinkKubeClient client =
                FlinkKubeClientFactory.getInstance()
                        .fromConfiguration(configuration, "resourcemanager");
        return new KubernetesResourceManagerDriver(
                configuration,
                IS_JAVA_8 ? client : GoingBack.guard(client, configuration),
                new KubernetesResourceManagerDriverConfiguration(clusterId, webInterfaceUrl));
    }

    @Override
    protected ResourceManagerRuntimeServicesConfiguration
            createResourceManagerRuntimeServicesConfiguration(Configuration configuration)
                    throws ConfigurationException {
        return ResourceManagerRuntimeServicesConfiguration.fromConfiguration(
                configuration, KubernetesWorkerResourceSpecFactory.INSTANCE);
    }
}
