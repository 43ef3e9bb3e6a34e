package dev.flinkpool.benchmark;

import dev.flinkpool.e2e.Disk;
import dev.flinkpool.e2e.controlplane.ControlPlane;
import dev.flinkpool.e2e.controlplane.FlinkCluster;
import dev.flinkpool.e2e.controlplane.JobManager;
import dev.flinkpool.e2e.controlplane.Kind;
import dev.flinkpool.e2e.controlplane.StockDriver;
import dev.flinkpool.e2e.sandbox.Autoscalers;
import dev.flinkpool.flink.StandInJob;
import dev.flinkpool.plan.JobState;
import dev.flinkpool.plan.PodId;
import dev.flinkpool.plan.Slot;
import dev.flinkpool.plan.Standing;
import dev.flinkpool.plan.TaskPacking;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Pod;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.utils.Serialization;

/**
 * A streaming job with a real driver. It replaces each lost worker, and counts its restarts.
 *
 * <p>A TaskManager boots in 0.5 s, and a checkpoint takes no time. Losses less than 0.5 s apart are
 * one restart, and so is a drain of the JobManager's node. That pod really moves, but its driver
 * runs on, so its move alone starts no {@code eviction.min-interval}.
 */
final class FleetJob implements AutoCloseable {
    enum Driver {
        STOCK("Stock Flink", Side.STOCK),
        STOCK_EVICTABLE("Stock Flink with `safe-to-evict`", Side.STOCK),
        STOCK_PACKED("The same, with our packing affinity", Side.STOCK),
        POOL("This driver", Side.POOL),
        POOL_WITH_WAVES("This driver, with the right to read nodes", Side.POOL);

        final String title;
        final Side side;

        Driver(String title, Side side) {
            this.title = title;
            this.side = side;
        }
    }

    private static final Path TEMPLATE =
            Path.of("../flink-dist-overlay/src/overlay/pool/jobmanager-pod-template.yaml");

    /** A TaskManager's boot, and the time within which further losses are the same restart. */
    private static final Duration MOMENT = Duration.ofMillis(500);

    Fleet.Size size;
    private final FlinkCluster cluster;
    private final Driver driver;
    private final JobManager flink;
    private final AutoCloseable hooks;
    private final StandInJob job = new StandInJob();
    private final ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor();
    private final Set<String> released = new HashSet<>();
    private final Set<String> seenPods = new HashSet<>();
    private final List<CompletableFuture<String>> requests = new CopyOnWriteArrayList<>();
    private final AtomicInteger restarts = new AtomicInteger();
    private final List<Price> pauses = new ArrayList<>();
    private String jobManagerUid;
    private volatile Instant restartingUntil = Instant.MIN;

    FleetJob(ControlPlane plane, Driver driver, Fleet.Size size) throws Exception {
        this.size = size;
        this.driver = driver;
        cluster =
                new FlinkCluster(plane, Kind.REPLICASET)
                        .set("kubernetes.taskmanager.node-selector", "group:workers")
                        .set("kubernetes.taskmanager.tolerations", "key:group,value:workers")
                        .set("high-availability.type", "kubernetes")
                        .set("kubernetes.pool.handover.enabled", "true")
                        .set("kubernetes.pool.eviction.policy", "auto")
                        .set(
                                "kubernetes.pool.eviction.min-interval",
                                ModelAutoscaler.TEN_MINUTES.toMillis() + " ms");
        hooks = plane.kubelet().runHooks(cluster.namespace());
        if (driver == Driver.STOCK_EVICTABLE || driver == Driver.STOCK_PACKED) {
            cluster.set("kubernetes.taskmanager.annotations", Autoscalers.SAFE_TO_EVICT + ":true");
        } else if (driver == Driver.POOL_WITH_WAVES) {
            cluster.allowReadingNodes();
        }
        flink =
                switch (driver) {
                    case STOCK, STOCK_EVICTABLE -> StockDriver.newJobManager(cluster);
                    case STOCK_PACKED -> StockDriver.newPackingJobManager(cluster);
                    case POOL, POOL_WITH_WAVES -> cluster.newJobManager(job::newDriver);
                };
        flink.onLoss(this::restart);
        placeTheJobManager(driver != Driver.STOCK && driver != Driver.STOCK_EVICTABLE);
    }

    boolean hasJobManager() {
        return jobManagers().size() == 1 && !jobManagers().get(0).isMarkedForDeletion();
    }

    void start() throws Exception {
        jobManagerUid = FlinkCluster.uid(jobManagers().get(0));
        flink.start();
        if (driver.side == Side.POOL) {
            timer.scheduleWithFixedDelay(this::bootNewPods, 0, 100, TimeUnit.MILLISECONDS);
        }
        requests.addAll(flink.requestMany(size.count(), size.cpusEach()));
    }

    /** From now on the job has a checkpoint, and may be moved. */
    void run() {
        job.enter(JobState.MOVABLE);
    }

    /** Stock Flink gives up as many TaskManagers, but knows nothing of their nodes. */
    void rescale(int count, Random stocksChoice) {
        if (count > size.count()) {
            requests.addAll(flink.requestMany(count - size.count(), size.cpusEach()));
        } else if (count < size.count()) {
            List<String> workers = new ArrayList<>(JobManager.granted(requests));
            flink.deaths().forEach(death -> workers.remove(death.worker()));
            workers.removeAll(released);
            Collections.shuffle(workers, stocksChoice);
            workers.removeAll(
                    driver.side == Side.POOL
                            ? keptByTheDriver(count)
                            : Set.copyOf(workers.subList(0, count)));
            workers.forEach(flink::release);
            released.addAll(workers);
        } else {
            return;
        }
        pauses.add(Price.RESCALE);
        size = new Fleet.Size(count, size.cpusEach());
    }

    private Set<String> keptByTheDriver(int count) {
        Map<PodId, Standing> standings = job.standings();
        Map<Set<String>, Map<Slot, Long>> groups = new HashMap<>();
        IntStream.range(0, count).forEach(index -> groups.put(Set.of("" + index), Map.of()));
        return TaskPacking.of(
                        standings.keySet().stream()
                                .map(pod -> Slot.of(pod.name(), pod, Set.of()))
                                .toList(),
                        groups,
                        standings::get)
                .keySet();
    }

    /** Whether it has all its workers, and no other pod on a node. */
    boolean isWhole() {
        return requests.stream().allMatch(Future::isDone)
                && Instant.now().isAfter(restartingUntil)
                && hasJobManager()
                && cluster.kubelet().podsIn(cluster.namespace()).size() == size.pods();
    }

    /**
     * Call when a drain has run its course. A JobManager shares its pause with the TaskManagers of
     * its node.
     */
    void countPauses() {
        int lost = restarts.getAndSet(0);
        String current = FlinkCluster.uid(jobManagers().get(0));
        if (!current.equals(jobManagerUid)) {
            jobManagerUid = current;
            pauses.add(Price.JOB_MANAGER);
            lost--;
        }
        pauses.addAll(Collections.nCopies(Math.max(0, lost), Price.TASK_MANAGER));
    }

    List<Price> pauses() {
        return pauses;
    }

    private List<Pod> jobManagers() {
        return cluster.kubelet().podsIn(cluster.namespace()).stream()
                .filter(pod -> "jobmanager".equals(pod.getMetadata().getLabels().get("component")))
                .toList();
    }

    private void placeTheJobManager(boolean packed) {
        Pod shipped =
                cluster.client()
                        .getKubernetesSerialization()
                        .unmarshal(Disk.read(TEMPLATE), Pod.class);
        Map<String, Object> pod = new HashMap<>();
        pod.put("nodeSelector", Map.of("group", "workers"));
        pod.put("tolerations", List.of(Map.of("key", "group", "value", "workers")));
        pod.put(
                "containers",
                List.of(
                        Map.of(
                                "name",
                                FlinkCluster.MAIN_CONTAINER,
                                "resources",
                                Map.of("requests", Map.of("cpu", "1")))));
        if (packed) {
            pod.put("affinity", shipped.getSpec().getAffinity());
        }
        cluster.jobManager()
                .patch(
                        Serialization.asJson(
                                Map.of("spec", Map.of("template", Map.of("spec", pod)))));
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
