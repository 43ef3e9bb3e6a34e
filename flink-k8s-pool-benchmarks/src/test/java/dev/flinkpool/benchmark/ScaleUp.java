package dev.flinkpool.benchmark;

import static dev.flinkpool.e2e.Patience.letPass;

import dev.flinkpool.e2e.Command;
import dev.flinkpool.e2e.Patience;
import dev.flinkpool.e2e.controlplane.ApiRequest;
import dev.flinkpool.e2e.controlplane.ControlPlane;
import dev.flinkpool.e2e.controlplane.FlinkCluster;
import dev.flinkpool.e2e.controlplane.JobManager;
import dev.flinkpool.e2e.controlplane.Kind;
import dev.flinkpool.e2e.controlplane.StockDriver;
import dev.flinkpool.flink.StandInJob;
import dev.flinkpool.plan.JobState;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.function.Predicate;

/**
 * One burst of TaskManagers in a new Flink cluster, and what it cost.
 *
 * <p>Calls are the driver's own, from the request until it falls silent. Heap is what a full
 * collection frees once the driver is stopped. Main-thread CPU counts until every request is
 * granted, and leaves out Flink's own work.
 */
final class ScaleUp {
    enum Way {
        STOCK("Flink's own driver"),
        BARE_REPLICA_SET("`kubectl scale`"),
        POOL("This driver"),
        POOL_AUTO("This driver, `auto`"),
        POOL_RESERVE("This driver, from a reserve");

        final String title;

        Way(String title) {
            this.title = title;
        }
    }

    record Cost(
            double seconds,
            int calls,
            int writes,
            int idleWrites,
            long heapBytes,
            double mainThreadSeconds,
            List<Duration> mainThreadTasks) {}

    /** Longer than the status takes to follow a change, and than rate limiters take to refill. */
    private static final Duration QUIET = Duration.ofMillis(2500);

    private static final String BARE_REPLICA_SET =
            """
            apiVersion: apps/v1
            kind: ReplicaSet
            metadata:
              name: bare
              labels: {flink-k8s-pool/workload: bare}
            spec:
              replicas: 0
              selector:
                matchLabels: {component: taskmanager}
              template:
                metadata:
                  labels: {component: taskmanager}
                spec:
                  serviceAccountName: flink
                  containers:
                    - {name: main, image: flink, resources: {requests: {cpu: 1, memory: 1Gi}}}
            """;

    private final ControlPlane plane;
    private final FlinkCluster cluster;
    private final Way way;
    private final int size;
    private final StandInJob job = new StandInJob();

    private ScaleUp(ControlPlane plane, FlinkCluster cluster, Way way, int size) {
        this.plane = plane;
        this.cluster = cluster;
        this.way = way;
        this.size = size;
    }

    /**
     * @param idle how long to watch the driver once all is done
     */
    static Cost measure(ControlPlane plane, Way way, int size, Duration idle) throws Exception {
        try (FlinkCluster cluster = new FlinkCluster(plane, Kind.REPLICASET)) {
            ScaleUp burst = new ScaleUp(plane, cluster, way, size);
            Cost cost = way == Way.BARE_REPLICA_SET ? burst.byKubectl() : burst.byDriver(idle);
            cluster.removeTaskManagers();
            await("the pods to go", () -> burst.scheduled() == 0);
            return cost;
        }
    }

    private Cost byKubectl() {
        cluster.create(BARE_REPLICA_SET);
        letPass(QUIET);
        Instant start = Instant.now();
        Command.run(
                plane.kubectl("-n", cluster.namespace(), "scale", "rs/bare", "--replicas=" + size));
        return new Cost(secondsUntilScheduled(start), 0, 0, 0, 0, 0, List.of());
    }

    private Cost byDriver(Duration idle) throws Exception {
        JobManager flink = startJobManager();
        int callsBefore = count(flink, request -> true);
        int writesBefore = count(flink, ApiRequest::isWrite);
        int tasksBefore = flink.mainThreadTimes().size();
        Duration cpuBefore = flink.mainThreadCpu();

        Instant start = Instant.now();
        List<CompletableFuture<String>> requests = flink.requestDefault(size);
        double seconds = secondsUntilScheduled(start);
        await("every request", () -> requests.stream().allMatch(Future::isDone));
        requests.forEach(CompletableFuture::join);
        Duration cpu = flink.mainThreadCpu().minus(cpuBefore);

        for (JobState state :
                List.of(JobState.RESTORING, JobState.NO_CHECKPOINT_YET, JobState.MOVABLE)) {
            job.enter(state);
            if (way == Way.POOL_AUTO) {
                awaitNoWrites(flink, Duration.ofSeconds(1));
            }
        }
        if (way == Way.POOL_RESERVE) {
            awaitPods(2 * size);
        }
        awaitNoWrites(flink, QUIET);
        int calls = count(flink, request -> true);
        int writes = count(flink, ApiRequest::isWrite);
        letPass(idle);
        int idleWrites = count(flink, ApiRequest::isWrite) - writes;
        List<Duration> tasks = flink.mainThreadTimes();
        return new Cost(
                seconds,
                calls - callsBefore,
                writes - writesBefore,
                idleWrites,
                heapFreedByStopping(flink),
                Figures.seconds(cpu),
                tasks.subList(tasksBefore, tasks.size()));
    }

    private JobManager startJobManager() throws Exception {
        cluster.set("kubernetes.pool.handover.enabled", "true")
                .set("kubernetes.pool.eviction.policy", way == Way.POOL_AUTO ? "auto" : "allow")
                .set("kubernetes.pool.reserve", way == Way.POOL_RESERVE ? "" + size : "0");
        JobManager flink =
                way == Way.STOCK
                        ? StockDriver.newJobManager(cluster)
                        : cluster.newJobManager(job::newDriver);
        flink.start();
        if (way == Way.POOL_RESERVE) {
            awaitPods(size);
        }
        awaitNoWrites(flink, QUIET);
        return flink;
    }

    private double secondsUntilScheduled(Instant start) {
        await("all to be scheduled", () -> scheduled() == size);
        return Figures.seconds(Duration.between(start, Instant.now()));
    }

    private int scheduled() {
        return plane.kubelet().podsIn(cluster.namespace()).size();
    }

    private void awaitPods(int count) {
        await(
                count + " pods",
                () ->
                        cluster.client().apps().replicaSets().list().getItems().stream()
                                .anyMatch(set -> set.getStatus().getReplicas() == count),
                Duration.ofMillis(250));
    }

    private static void awaitNoWrites(JobManager flink, Duration period) {
        flink.proxy().awaitSilence(ApiRequest::isWrite, period);
    }

    private static int count(JobManager flink, Predicate<ApiRequest> match) {
        return flink.proxy().requests(match).size();
    }

    /** The test's own watches and records are the same before and after, so they cancel out. */
    private static long heapFreedByStopping(JobManager flink) {
        long held = liveHeap();
        flink.stop();
        letPass(Duration.ofMillis(500));
        return held - liveHeap();
    }

    private static long liveHeap() {
        System.gc();
        return ManagementFactory.getMemoryPoolMXBeans().stream()
                .filter(pool -> pool.getCollectionUsage() != null)
                .mapToLong(pool -> pool.getCollectionUsage().getUsed())
                .sum();
    }

    private static void await(String what, Callable<Boolean> condition) {
        await(what, condition, Duration.ofMillis(5));
    }

    private static void await(String what, Callable<Boolean> condition, Duration poll) {
        Patience.await(what).atMost(Duration.ofMinutes(5)).pollInterval(poll).until(condition);
    }
}
