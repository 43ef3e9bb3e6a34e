package dev.flinkpool.e2e.controlplane;

import static dev.flinkpool.e2e.Patience.throughout;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BiConsumer;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.HasMetadata;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.OwnerReference;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Pod;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.apps.ReplicaSet;

/**
 * Bursts of interleaved releases and requests against one driver, with unready busy pods about and
 * restarts of the driver. Half of the bursts begin the moment that replicas are lowered, when the
 * controller is choosing its victims.
 */
final class ReleaseScenario implements Callable<ReleaseScenario.Outcome> {
    /** What stands between the driver and the API server. */
    record Network(boolean lateWatch, boolean flaky) {}

    record Outcome(
            int releases,
            int requests,
            int restarts,
            int lowerings,
            int faults,
            List<String> losses) {
        Outcome plus(Outcome other) {
            return new Outcome(
                    releases + other.releases,
                    requests + other.requests,
                    restarts + other.restarts,
                    lowerings + other.lowerings,
                    faults + other.faults,
                    Stream.concat(losses.stream(), other.losses.stream()).toList());
        }
    }

    private static final int USUAL_SIZE = 14;
    private static final int BURST = 20;

    private final ControlPlane plane;
    private final FlinkCluster cluster;
    private final JobManager jobManager;
    private final Network network;
    private final FlakyNetwork faults;
    private final BusyPods busy;
    private final int wantedReleases;
    private final Random random = new Random();
    private final List<CompletableFuture<String>> open = new ArrayList<>();
    private final AtomicInteger lowerings = new AtomicInteger();
    private int releases;
    private int requests;
    private int restarts;
    private boolean mayLeakPods;

    ReleaseScenario(
            ControlPlane plane,
            Kind kind,
            JobManager.DriverFactory driver,
            Network network,
            int wantedReleases)
            throws IOException {
        this.plane = plane;
        this.network = network;
        this.wantedReleases = wantedReleases;
        cluster = new FlinkCluster(plane, kind);
        jobManager = cluster.newJobManager(driver);
        if (network.lateWatch) {
            jobManager.proxy().delayPodWatches();
        }
        faults = new FlakyNetwork(jobManager.proxy());
        busy = new BusyPods(cluster);
    }

    /** For a naive driver, of which only the lost pods are of interest. */
    ReleaseScenario toleratingLeaks() {
        mayLeakPods = true;
        return this;
    }

    /** Runs until enough workers are released, or to the end of the burst that loses one. */
    @Override
    public Outcome call() throws Exception {
        try (cluster) {
            try {
                return run();
            } catch (RuntimeException | AssertionError e) {
                throw new AssertionError(network + " in " + cluster.describe(), e);
            }
        }
    }

    private Outcome run() throws Exception {
        try (busy;
                AutoCloseable counting = countLowerings(cluster.kind().type());
                AutoCloseable checking = forbidRollouts()) {
            startDriver();
            for (int round = 0; releases < wantedReleases && busy.losses().isEmpty(); round++) {
                play(round);
            }
            faults.set(false);
            settle();
            jobManager.deaths().stream()
                    .filter(JobManager.Death::held)
                    .forEach(death -> busy.lose("reported " + death));
            return new Outcome(
                    releases,
                    requests,
                    restarts,
                    lowerings.get(),
                    faults.faultsInjected(),
                    busy.losses());
        }
    }

    private void play(int round) throws Exception {
        while (busy.names().size() + open.size() < USUAL_SIZE) {
            request();
        }
        awaitWorkers(USUAL_SIZE / 2);
        burst();
        if (round % 3 == 1) {
            faults.cutWatches();
        }
        if (round % 2 == 0) {
            provokeLowering();
        } else {
            Thread.sleep(random.nextInt(1500));
        }
        // Every five rounds, so that restarts come both just after a lowering and amid requests.
        if (round % 5 == 1) {
            jobManager.stop();
            collectGrants();
            open.clear();
            restarts++;
            startDriver();
        }
    }

    private void burst() throws InterruptedException {
        // A ReplicaSet's controller takes an unready pod before a cheap one.
        List<Pod> pods = busy.pods();
        if (!pods.isEmpty()) {
            plane.kubelet().makeUnready(pods.get(random.nextInt(pods.size())));
        }
        for (int step = 0; step < BURST; step++) {
            collectGrants();
            List<String> workers = busy.names();
            boolean crowded = workers.size() + open.size() > USUAL_SIZE;
            if (workers.size() > 3 && random.nextInt(100) < (crowded ? 75 : 45)) {
                release(workers.get(random.nextInt(workers.size())));
            } else if (open.size() < USUAL_SIZE) {
                request();
            }
            Thread.sleep(random.nextInt(40));
        }
    }

    /** Replicas fall only while no request waits, and for a StatefulSet only from the top. */
    private void provokeLowering() {
        awaitWorkers(Integer.MAX_VALUE);
        int before = lowerings.get();
        List<String> workers = busy.names();
        workers.subList(Math.max(0, workers.size() - 3), workers.size()).forEach(this::release);
        waitUnlessLost("replicas to be lowered", () -> lowerings.get() > before);
    }

    /** Once things are calm, the admitted pods are exactly the ones that Flink holds. */
    private void settle() {
        awaitWorkers(Integer.MAX_VALUE);
        // Longer than any event or write can be late.
        throughout(Duration.ofSeconds(3))
                .pollInterval(Duration.ofMillis(500))
                .untilAsserted(
                        () -> {
                            if (busy.losses().isEmpty() && !mayLeakPods) {
                                assertThat(cluster.admittedPods())
                                        .as(cluster.namespace())
                                        .containsExactlyInAnyOrderElementsOf(busy.names());
                            }
                        });
    }

    private void startDriver() throws Exception {
        // A start may fail on an API error. Kubernetes then starts the JobManager again.
        faults.set(false);
        busy.adopted(jobManager.start()).forEach(jobManager::release);
        faults.set(network.flaky);
    }

    private void request() {
        open.add(jobManager.request(1));
        requests++;
    }

    private void release(String worker) {
        busy.releasing(worker);
        jobManager.release(worker);
        releases++;
    }

    /** Waits until Flink holds this many workers, or has no request open. */
    private void awaitWorkers(int count) {
        waitUnlessLost(
                "requests to be granted",
                () -> {
                    collectGrants();
                    return open.isEmpty() || busy.names().size() >= count;
                });
    }

    private void collectGrants() {
        for (CompletableFuture<String> request : open.stream().filter(Future::isDone).toList()) {
            open.remove(request);
            try {
                busy.granted(request.join());
            } catch (CompletionException e) {
                busy.lose("a request failed: " + e.getCause());
            }
        }
    }

    private void waitUnlessLost(String what, BooleanSupplier condition) {
        await(what + " in " + cluster.namespace())
                .atMost(Duration.ofSeconds(60))
                .pollInSameThread()
                .dontCatchUncaughtExceptions()
                .pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(20))
                .failFast(() -> assertThat(jobManager.errors()).isEmpty())
                .until(() -> condition.getAsBoolean() || !busy.losses().isEmpty());
    }

    /** A Deployment that rolls makes a second ReplicaSet. */
    private AutoCloseable forbidRollouts() {
        Map<String, String> firstByOwner = new ConcurrentHashMap<>();
        BiConsumer<ReplicaSet, ReplicaSet> check =
                (before, replicaSet) -> {
                    String uid = replicaSet.getMetadata().getUid();
                    for (OwnerReference owner : replicaSet.getMetadata().getOwnerReferences()) {
                        if (owner.getController()
                                && owner.getKind().equals("Deployment")
                                && !firstByOwner
                                        .computeIfAbsent(owner.getUid(), key -> uid)
                                        .equals(uid)) {
                            busy.lose("Deployment " + owner.getName() + " rolled");
                        }
                    }
                };
        return cluster.client().apps().replicaSets().inform(new Changes<>(check, gone -> {}));
    }

    private <T extends HasMetadata> AutoCloseable countLowerings(Class<T> type) {
        Changes<T> counter =
                new Changes<>(
                        (before, after) -> {
                            if (Kind.replicas(after) < Kind.replicas(before)) {
                                lowerings.incrementAndGet();
                            }
                        },
                        // One that has lost its last worker goes, with its parked pods.
                        workload -> lowerings.incrementAndGet());
        return cluster.client()
                .resources(type)
                .withLabel(FlinkCluster.WORKLOAD_LABEL)
                .inform(counter);
    }
}
