package dev.flinkpool.e2e.sandbox;

import static dev.flinkpool.e2e.Patience.await;
import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Stops the same {@link UsersPod} in each way, under stock Flink and under the driver. */
abstract class PodStopContract extends OneJobScenario {
    /** The kubelet's 2 s before SIGKILL, a probe's period, and the work of a busy machine. */
    static final Duration IN_TIME = UsersPod.GRACE.plusSeconds(15);

    /**
     * The events from the stop on. Those joined by "+" come in any order, and one with "?" may be
     * missing.
     */
    enum Stop {
        RELEASE("PROXY_STOPS+LOGS_STOP+EXITS", "HOOK_ENDS EXITS LOGS_STOP PROXY_STOPS"),
        EVICTION("PROXY_STOPS+LOGS_STOP HOOK_ENDS EXITS", "HOOK_ENDS EXITS LOGS_STOP PROXY_STOPS"),
        FAILED_PROBE(
                "HOOK_ENDS EXITS PROXY_STOPS+LOGS_STOP",
                "HOOK_ENDS EXITS STARTS? LOGS_STOP PROXY_STOPS"),
        CLUSTER_DELETION(
                "PROXY_STOPS+LOGS_STOP HOOK_ENDS EXITS", "HOOK_ENDS EXITS LOGS_STOP PROXY_STOPS");

        final String stock;
        final String pool;

        Stop(String stock, String pool) {
            this.stock = stock;
            this.pool = pool;
        }
    }

    private final Submission plain;
    private final Map<String, CompletableFuture<?>> exits = new HashMap<>();
    UsersPod pods;
    Submission submission;

    PodStopContract(Submission plain) {
        this.plain = plain;
    }

    abstract String expected(Stop stop);

    /** Checks what only one side promises. */
    abstract void assertAfter(Stop stop, String pod, Episode episode);

    @BeforeAll
    void submit() {
        pods = new UsersPod(plain.name());
        submission = pods.in(plain.scalingAtOnce());
        start(submission);
        job.checkpoint();
    }

    @Order(2)
    @ParameterizedTest
    @EnumSource
    void thePodStopsInOrderAndInTime(Stop stop) {
        List<String> before = job.taskManagers();
        before.forEach(pod -> exits.computeIfAbsent(pod, pods::noteExit));
        Episode episode = episode();

        Instant start = begin(stop, before.get(0));

        String pod =
                await("a pod to go")
                        .until(
                                () ->
                                        before.stream()
                                                .filter(name -> cluster.pod(name) == null)
                                                .findFirst(),
                                Optional::isPresent)
                        .orElseThrow();
        Duration took = Duration.between(start, Instant.now());
        exits.get(pod).join();
        System.out.println(plain.name() + " " + stop + ": " + pods.events(pod) + " in " + took);
        if (stop == Stop.CLUSTER_DELETION) {
            await("the pod that was starting to go")
                    .until(() -> cluster.taskManagerPods().isEmpty());
            took = Duration.between(start, Instant.now());
        } else {
            awaitRecovery(1);
        }
        assertOrder(pods.events(pod), "INIT STARTS " + expected(stop));
        assertAfter(stop, pod, episode);
        // An eviction also waits for a standby.
        if (stop != Stop.EVICTION) {
            assertThat(took).isLessThan(IN_TIME);
        }
    }

    /** Returns when the stop began. */
    private Instant begin(Stop stop, String pod) {
        switch (stop) {
            case EVICTION ->
                    Sandbox.shared()
                            .client()
                            .pods()
                            .inNamespace(cluster.name())
                            .withName(pod)
                            .evict();
            case FAILED_PROBE -> pods.startFault(pod + ".sick");
            case RELEASE -> {
                job.rescale(1);
                await("a release")
                        .until(
                                () ->
                                        cluster.admittedPods().stream()
                                                .anyMatch(p -> p.isMarkedForDeletion()));
            }
            case CLUSTER_DELETION -> {
                return deleteWhileAStartScriptRuns(pod);
            }
        }
        return Instant.now();
    }

    /** The script never gets to the JVM, so nothing in that pod takes SIGTERM. */
    private Instant deleteWhileAStartScriptRuns(String running) {
        pods.startFault("stall");
        job.rescale(2);
        String starting =
                await("another pod to be in its start script")
                        .until(
                                () ->
                                        FlinkCluster.names(cluster.admittedPods()).stream()
                                                .filter(
                                                        pod ->
                                                                !pod.equals(running)
                                                                        && pods.events(pod)
                                                                                .contains("STARTS"))
                                                .findFirst(),
                                Optional::isPresent)
                        .orElseThrow();
        // By name too, so that it gets the pod's whole grace period, as from the garbage collector.
        cluster.kubectl(
                "delete", "deployment/" + cluster.name(), "pod/" + starting, "--wait=false");
        return Instant.now();
    }

    private static void assertOrder(List<String> events, String expected) {
        List<String> left = new ArrayList<>(events);
        for (String step : expected.split(" ")) {
            String[] together = step.split("[+?]");
            if (step.endsWith("?") && left.indexOf(together[0]) != 0) {
                continue;
            }
            List<String> next = left.subList(0, Math.min(together.length, left.size()));
            assertThat(next)
                    .as("%s, expected as %s", events, expected)
                    .containsExactlyInAnyOrder(together);
            next.clear();
        }
        assertThat(left).as("the rest of %s", events).isEmpty();
    }
}
