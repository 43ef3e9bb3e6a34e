package dev.flinkpool.agent;

import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Answers the preStop hook, on a thread of its own. After a fault it steps aside. */
final class Agent {
    private static final Logger LOG = LoggerFactory.getLogger(Agent.class);

    /** Polled, since a node has few inotify instances to share among its pods. */
    private static final Duration LOOK_INTERVAL = Duration.ofMillis(100);

    private static final Duration ASK_INTERVAL = Duration.ofMillis(250);

    /** For a release to get from the driver, through the API server, to the kubelet. */
    private static final Duration HOOK_DELAY = Duration.ofSeconds(5);

    /** The kubelet should see the hook end before the container does. */
    private static final Duration SIGTERM_DELAY = Duration.ofSeconds(2);

    /** Its job stands still meanwhile, and stock Flink needs longer to replace a TaskManager. */
    private static final Duration CLOSING_TIME = Duration.ofSeconds(5);

    private final HookFiles files;
    private volatile @Nullable TaskManager taskManager;
    private @Nullable Instant haltAt;

    private Agent(HookFiles files) {
        this.files = files;
    }

    static Agent start(HookFiles files) throws IOException {
        files.hold();
        Agent agent = new Agent(files);
        Thread thread = new Thread(agent::serve, "flink-k8s-pool-agent");
        thread.setDaemon(true);
        thread.start();
        LOG.info("The flink-k8s-pool agent is running.");
        return agent;
    }

    void attach(TaskManager started) {
        taskManager = started;
    }

    /**
     * A TaskManager that Flink has dismissed ends by itself. Its process must stay, or the
     * container would end, and cut the user's hook short.
     */
    void outliveHook() throws InterruptedException {
        Instant latestBegin = Instant.now().plus(HOOK_DELAY);
        while (files.hookHasBegun() ? !files.hookHasEnded() : Instant.now().isBefore(latestBegin)) {
            Thread.sleep(LOOK_INTERVAL.toMillis());
        }
        if (files.hookHasEnded()) {
            Thread.sleep(SIGTERM_DELAY.toMillis());
        }
    }

    private void serve() {
        try {
            while (!files.hookHasBegun()) {
                Thread.sleep(LOOK_INTERVAL.toMillis());
            }
            LOG.info("The kubelet is stopping this TaskManager.");
            String reason = hold();
            LOG.info("The hold ends: {}.", reason);
            files.letGo();
            for (TaskManager started = taskManager; started != null && !started.hasStopped(); ) {
                haltIfTasksAreStuck(started);
                Thread.sleep(LOOK_INTERVAL.toMillis());
            }
        } catch (Throwable fault) {
            // Flink can be set to end the process at any uncaught one.
            stepAside(fault);
        }
    }

    private String hold() throws Exception {
        TaskManager started = taskManager;
        if (started == null) {
            return "the TaskManager has not started";
        }
        Hold hold = new Hold(started, Instant.now());
        while (true) {
            files.hold();
            haltIfTasksAreStuck(started);
            Optional<String> reason = hold.reasonToEnd(Instant.now());
            if (reason.isPresent()) {
                return reason.get();
            }
            Thread.sleep(ASK_INTERVAL.toMillis());
        }
    }

    private void haltIfTasksAreStuck(TaskManager started) throws Exception {
        if (!started.awaitsItsTasks()) {
            return;
        }
        if (haltAt == null) {
            haltAt = Instant.now().plus(CLOSING_TIME);
        } else if (Instant.now().isAfter(haltAt)) {
            LOG.warn(
                    "A task has not closed in {} s, so this process ends and its job can run again.",
                    CLOSING_TIME.toSeconds());
            started.halt();
        }
    }

    private void stepAside(Throwable fault) {
        try {
            files.withdraw();
        } catch (IOException e) {
            fault.addSuppressed(e);
        }
        LOG.warn("The flink-k8s-pool agent has failed. The TaskManager runs on without it.", fault);
    }
}
