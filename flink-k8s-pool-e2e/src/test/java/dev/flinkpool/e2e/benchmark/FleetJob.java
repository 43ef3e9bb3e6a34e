package dev.flinkpool.e2e.benchmark;

import dev.flinkpool.e2e.controlplane.ControlPlane;
import dev.flinkpool.e2e.controlplane.FlinkCluster;
import dev.flinkpool.e2e.controlplane.JobManager;
import dev.flinkpool.e2e.controlplane.Kind;
import dev.flinkpool.e2e.controlplane.StockDriver;
import dev.flinkpool.e2e.sandbox.Autoscalers;
import dev.flinkpool.flink.StandInJob;
import dev.flinkpool.plan.JobState;
import java.time.Duration;
import java.time.Instant;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;

/** A streaming job with a real driver. It replaces each lost worker, and counts its restarts. */
final class FleetJob implements AutoCloseable {
    enum Driver {
        STOCK("Stock Flink"),
        STOCK_EVICTABLE("Stock Flink with `safe-to-evict`"),
        POOL("This driver"),
        POOL_WITH_WAVES("This driver, with the right to read nodes");

        final String title;

        Driver(String title) {
            this.title = title;
        }
    }

    /** A TaskManager's boot, and the time within which further losses are the same restart. */
    private static final Duration MOMENT = Duration.ofMillis(500);

    final Fleet.Size size;
    private final FlinkCluster cluster;
    private final JobManager flink;
    private final AutoCloseable hooks;
    private final StandInJob job = new StandInJob();
    private final ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor();
    private final Set<String> seenPods = new HashSet<>();
    private final List<CompletableFuture<String>> requests = new CopyOnWriteArrayList<>();
    private final AtomicInteger restarts = new AtomicInteger();
    private volatile Instant restartingUntil = Instant.MIN;

    FleetJob(ControlPlane plane, Driver driver, Fleet.Size size) throws Exception {
        this.size = size;
        cluster =
                new FlinkCluster(plane, Kind.REPLICASET)
                        .set("kubernetes.taskmanager.node-selector", "group:workers")
                        .set("kubernetes.taskmanager.tolerations", "key:group,value:workers")
                        .set("kubernetes.pool.handover.enabled", "true")
                        .set("kubernetes.pool.eviction.policy", "auto")
                        .set(
                                "kubernetes.pool.eviction.min-interval",
                                ModelAutoscaler.TEN_MINUTES.toMillis() + " ms");
        hooks = plane.kubelet().runHooks(cluster.namespace());
        if (driver == Driver.STOCK_EVICTABLE) {
            cluster.set("kubernetes.taskmanager.annotations", Autoscalers.SAFE_TO_EVICT + ":true");
        } else if (driver == Driver.POOL_WITH_WAVES) {
            cluster.allowReadingNodes();
        }
        boolean stock = driver == Driver.STOCK || driver == Driver.STOCK_EVICTABLE;
        flink = stock ? StockDriver.newJobManager(cluster) : cluster.newJobManager(job::newDriver);
        flink.onLoss(this::restart);
        flink.start();
        if (!stock) {
            timer.scheduleWithFixedDelay(this::bootNewPods, 0, 100, TimeUnit.MILLISECONDS);
        }
        requests.addAll(flink.requestMany(size.count(), size.cpusEach()));
    }

    /** From now on the job has a checkpoint, and may be moved. */
    void run() {
        job.enter(JobState.MOVABLE);
    }

    /** Whether it has all its workers, and no other pod on a node. */
    boolean isWhole() {
        return requests.stream().allMatch(Future::isDone)
                && Instant.now().isAfter(restartingUntil)
                && cluster.kubelet().podsIn(cluster.namespace()).stream()
                                .filter(pod -> !pod.getSpec().getNodeSelector().isEmpty())
                                .count()
                        == size.count();
    }

    int restarts() {
        return restarts.get();
    }

    private void restart() {
        if (Instant.now().isAfter(restartingUntil)) {
            restarts.incrementAndGet();
        }
        restartingUntil = Instant.now().plus(MOMENT);
        requests.add(flink.request(size.cpusEach()));
    }

    private void bootNewPods() {
        cluster.kubelet().podsIn(cluster.namespace()).stream()
                .map(FlinkCluster::uid)
                .filter(seenPods::add)
                .forEach(
                        uid ->
                                timer.schedule(
                                        () -> job.boot(uid),
                                        MOMENT.toMillis(),
                                        TimeUnit.MILLISECONDS));
    }

    @Override
    public void close() throws Exception {
        timer.shutdownNow();
        flink.stop();
        hooks.close();
        cluster.close();
    }
}
