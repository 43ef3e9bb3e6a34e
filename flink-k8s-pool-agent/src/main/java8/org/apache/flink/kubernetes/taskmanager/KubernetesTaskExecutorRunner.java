package org.apache.flink.kubernetes.taskmanager;

import dev.flinkpool.agent.TaskManagerProcess;
import java.util.Objects;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.TaskManagerOptionsInternal;
import org.apache.flink.kubernetes.utils.Constants;
import org.apache.flink.runtime.entrypoint.FlinkParseException;
import org.apache.flink.runtime.taskexecutor.TaskManagerRunner;
import org.apache.flink.runtime.util.EnvironmentInformation;
import org.apache.flink.runtime.util.JvmShutdownSafeguard;
import org.apache.flink.runtime.util.SignalHandler;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Stands in for Flink's class of this name, which its script starts. If the agent cannot be set up,
 * Flink's own code runs the TaskManager. It is compiled for Java 8, so that this holds there too.
 */
public final class KubernetesTaskExecutorRunner {
    private static final Logger LOG = LoggerFactory.getLogger(KubernetesTaskExecutorRunner.class);

    private KubernetesTaskExecutorRunner() {}

    public static void main(String[] args) throws FlinkParseException {
        EnvironmentInformation.logEnvironmentInfo(LOG, "Kubernetes TaskExecutor runner", args);
        SignalHandler.register(LOG);
        JvmShutdownSafeguard.installAsShutdownHook(LOG);
        Configuration flinkConfig = TaskManagerRunner.loadConfiguration(args);
        flinkConfig.set(
                TaskManagerOptionsInternal.TASK_MANAGER_NODE_ID,
                Objects.requireNonNull(
                        System.getenv(Constants.ENV_FLINK_POD_NODE_ID),
                        Constants.ENV_FLINK_POD_NODE_ID + " must hold the name of the node."));

        TaskManagerProcess process;
        try {
            process = TaskManagerProcess.prepare(flinkConfig);
        } catch (Exception | LinkageError e) {
            LOG.warn("This TaskManager runs without the flink-k8s-pool agent.", e);
            TaskManagerRunner.runTaskManagerProcessSecurely(flinkConfig);
            return;
        }
        System.exit(process.run());
    }
}
