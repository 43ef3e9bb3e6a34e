package dev.flinkpool.agent;

import dev.flinkpool.agent.warm.WarmEndpoint;
import java.io.IOException;
import java.lang.reflect.Method;
import java.util.Objects;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.fs.FileSystem;
import org.apache.flink.core.plugin.PluginManager;
import org.apache.flink.core.plugin.PluginUtils;
import org.apache.flink.core.security.FlinkSecurityManager;
import org.apache.flink.runtime.blob.BlobCacheService;
import org.apache.flink.runtime.clusterframework.types.ResourceID;
import org.apache.flink.runtime.entrypoint.ClusterEntrypointUtils;
import org.apache.flink.runtime.entrypoint.WorkingDirectory;
import org.apache.flink.runtime.externalresource.ExternalResourceInfoProvider;
import org.apache.flink.runtime.heartbeat.HeartbeatServices;
import org.apache.flink.runtime.highavailability.HighAvailabilityServices;
import org.apache.flink.runtime.metrics.MetricRegistry;
import org.apache.flink.runtime.rpc.FatalErrorHandler;
import org.apache.flink.runtime.rpc.RpcService;
import org.apache.flink.runtime.security.SecurityConfiguration;
import org.apache.flink.runtime.security.SecurityUtils;
import org.apache.flink.runtime.security.token.DelegationTokenReceiverRepository;
import org.apache.flink.runtime.state.changelog.StateChangelogStorageLoader;
import org.apache.flink.runtime.taskexecutor.TaskExecutor;
import org.apache.flink.runtime.taskexecutor.TaskExecutorToServiceAdapter;
import org.apache.flink.runtime.taskexecutor.TaskManagerRunner;
import org.apache.flink.runtime.taskexecutor.TaskManagerRunner.TaskExecutorService;
import org.apache.flink.runtime.taskexecutor.TaskManagerRunner.TaskExecutorServiceFactory;
import org.apache.flink.runtime.util.EnvironmentInformation;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Starts a TaskManager by the steps that Flink takes, but as its factory, and so gets to see its
 * services. Flink's own start has no place for another factory.
 */
public final class TaskManagerProcess implements TaskExecutorServiceFactory {
    private static final Logger LOG = LoggerFactory.getLogger(TaskManagerProcess.class);

    /** A later Flink may start by other steps, which no link check would show. */
    private static final String KNOWN_VERSIONS = "(1\\.20|2\\.[0-3])\\b.*";

    private static final String POD_UID_VARIABLE = "FLINK_K8S_POOL_POD_UID";

    private final Configuration flinkConfig;
    private final PluginManager plugins;
    private final String podUid;
    private final Agent agent;

    private TaskManagerProcess(
            Configuration flinkConfig, PluginManager plugins, String podUid, Agent agent) {
        this.flinkConfig = flinkConfig;
        this.plugins = plugins;
        this.podUid = podUid;
        this.agent = agent;
    }

    /** If this throws, it has done nothing that Flink's own start cannot do again. */
    public static TaskManagerProcess prepare(Configuration flinkConfig)
            throws IOException, ReflectiveOperationException {
        requireKnownFlink();
        String podUid =
                Objects.requireNonNull(
                        System.getenv(POD_UID_VARIABLE), POD_UID_VARIABLE + " is not set.");
        FlinkSecurityManager.setFromConfiguration(flinkConfig);
        PluginManager plugins = PluginUtils.createPluginManagerFromRootFolder(flinkConfig);
        FileSystem.initialize(flinkConfig, plugins);
        StateChangelogStorageLoader.initialize(plugins);
        ClusterEntrypointUtils.configureUncaughtExceptionHandler(flinkConfig);
        return new TaskManagerProcess(
                flinkConfig, plugins, podUid, Agent.start(HookFiles.ofPod(podUid)));
    }

    static void requireKnownFlink() throws ReflectiveOperationException {
        String version = EnvironmentInformation.getVersion();
        if (!version.matches(KNOWN_VERSIONS)) {
            throw new UnsupportedOperationException(
                    "The agent is for Flink 1.20 to 2.3, and this is " + version + ".");
        }
        // A vendor's build may differ, and the JVM would notice only half-way through the start.
        for (Method asked : TaskExecutorServiceFactory.class.getMethods()) {
            Method unused =
                    TaskManagerProcess.class.getDeclaredMethod(
                            asked.getName(), asked.getParameterTypes());
        }
        RunningTaskManager.requireSlotTable();
        RunningTaskManager.requireSlotTableState();
    }

    /** Returns the exit code, once the TaskManager has ended. */
    public int run() {
        try {
            SecurityUtils.install(new SecurityConfiguration(flinkConfig));
            int exitCode = SecurityUtils.getInstalledContext().runSecured(this::runToTheEnd);
            LOG.info("The TaskManager has ended with exit code {}.", exitCode);
            return exitCode;
        } catch (Throwable failure) {
            LOG.error("The TaskManager has failed.", failure);
            return TaskManagerRunner.FAILURE_EXIT_CODE;
        }
    }

    private int runToTheEnd() throws Exception {
        TaskManagerRunner runner = new TaskManagerRunner(flinkConfig, plugins, this);
        runner.start();
        try {
            return runner.getTerminationFuture().get().getExitCode();
        } finally {
            agent.outliveHook();
        }
    }

    @Override
    public TaskExecutorService createTaskExecutor(
            Configuration configuration,
            ResourceID id,
            RpcService rpc,
            HighAvailabilityServices leaders,
            HeartbeatServices heartbeats,
            MetricRegistry metrics,
            BlobCacheService blobs,
            boolean localOnly,
            ExternalResourceInfoProvider externalResources,
            WorkingDirectory workingDirectory,
            FatalErrorHandler fatalErrors,
            DelegationTokenReceiverRepository tokens)
            throws Exception {
        TaskExecutor executor =
                TaskManagerRunner.startTaskManager(
                        configuration,
                        id,
                        rpc,
                        leaders,
                        heartbeats,
                        metrics,
                        blobs,
                        localOnly,
                        externalResources,
                        workingDirectory,
                        fatalErrors,
                        tokens);
        try {
            WarmEndpoint.install(
                    executor, configuration, blobs, tokens, workingDirectory.getTmpDirectory());
        } catch (Exception | LinkageError e) {
            LOG.warn("This TaskManager cannot fetch or keep state for a move.", e);
        }
        agent.attach(new RunningTaskManager(executor, new DriverLink(rpc, leaders, podUid)));
        return TaskExecutorToServiceAdapter.createFor(executor);
    }
}
