package dev.flinkpool.benchmark;

import static dev.flinkpool.e2e.Patience.await;

import dev.flinkpool.e2e.controlplane.ControlPlane;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.function.IntUnaryOperator;
import java.util.stream.Stream;
import org.apache.flink.util.IOUtils;

/** Nodes and jobs. The seed decides the jobs' sizes and which of them end, whatever the driver. */
final class Fleet implements AutoCloseable {
    record Outcome(
            int nodesAtFirst, int nodesLeft, int leastPossible, List<Price> pauses, int drains) {}

    record Day(int nodeHours, int leastPossible, List<Price> pauses) {}

    /** A job's TaskManagers. Its JobManager has one CPU. */
    record Size(int count, int cpusEach) {
        int pods() {
            return count + 1;
        }

        int cpus() {
            return count * cpusEach + 1;
        }
    }

    private static final int JOBS = 24;
    private static final int NOON = 12;
    private static final int STEP_HOURS = 3;
    private static final int LEAST_NODES = 30;
    private static final double FULLNESS = 0.9;

    private final ControlPlane plane;
    private final FleetJob.Driver driver;
    private final Random random;
    private final List<FleetJob> jobs = new ArrayList<>();

    Fleet(ControlPlane plane, FleetJob.Driver driver, int seed) {
        this.plane = plane;
        this.driver = driver;
        random = new Random(seed);
    }

    Outcome shrink() throws Exception {
        List<Size> sizes =
                Stream.generate(() -> new Size(random.nextInt(2, 17), random.nextInt(1, 3)))
                        .limit(JOBS)
                        .toList();
        ModelAutoscaler autoscaler = new ModelAutoscaler(plane);
        int cpus = sizes.stream().mapToInt(Size::cpus).sum();
        int nodesAtFirst = Math.max(LEAST_NODES, nodesFor(cpus / FULLNESS));
        autoscaler.addNodes(nodesAtFirst);
        for (Size size : sizes) {
            start(size, autoscaler);
        }

        Collections.shuffle(jobs, random);
        while (jobs.size() > JOBS / 2) {
            jobs.remove(0).close();
        }
        int pods = jobs.stream().mapToInt(job -> job.size.pods()).sum();
        await("the ended jobs' pods to go").until(() -> autoscaler.pods().size() == pods);
        int drains = settle(autoscaler);
        return new Outcome(
                nodesAtFirst,
                autoscaler.nodes().size(),
                // Pods of one or two CPUs can always fill such nodes without a gap.
                nodesFor(jobs.stream().mapToInt(job -> job.size.cpus()).sum()),
                jobs.stream().flatMap(job -> job.pauses().stream()).toList(),
                drains);
    }

    /**
     * Each job's load is a wave, from a quarter of its peak at night. The peaks lie within six
     * hours.
     */
    Day passADay() throws Exception {
        List<IntUnaryOperator> loads = new ArrayList<>();
        List<Size> sizes = new ArrayList<>();
        for (int job = 0; job < JOBS / 3; job++) {
            int peak = random.nextInt(8, 17);
            int busiest = random.nextInt(11, 18);
            loads.add(
                    hour ->
                            (int)
                                    Math.round(
                                            peak
                                                    * (0.625
                                                            + 0.375
                                                                    * Math.cos(
                                                                            (hour - busiest)
                                                                                    * Math.PI
                                                                                    / 12))));
            sizes.add(new Size(loads.get(job).applyAsInt(NOON), random.nextInt(1, 3)));
        }
        ModelAutoscaler autoscaler = new ModelAutoscaler(plane);
        autoscaler.addNodes(nodesFor(sizes.stream().mapToInt(Size::cpus).sum()));
        for (Size size : sizes) {
            start(size, autoscaler);
        }

        int nodeHours = 0;
        int least = 0;
        for (int hour = NOON + STEP_HOURS; hour <= NOON + 24; hour += STEP_HOURS) {
            for (int job = 0; job < jobs.size(); job++) {
                jobs.get(job).rescale(loads.get(job).applyAsInt(hour), random);
            }
            autoscaler.growUntil(() -> jobs.stream().allMatch(FleetJob::isWhole));
            settle(autoscaler);
            nodeHours += STEP_HOURS * autoscaler.nodes().size();
            least += STEP_HOURS * nodesFor(jobs.stream().mapToInt(job -> job.size.cpus()).sum());
        }
        return new Day(
                nodeHours, least, jobs.stream().flatMap(job -> job.pauses().stream()).toList());
    }

    private void start(Size size, ModelAutoscaler autoscaler) throws Exception {
        FleetJob job = new FleetJob(plane, driver, size);
        jobs.add(job);
        autoscaler.growUntil(job::hasJobManager);
        job.start();
        autoscaler.growUntil(job::isWhole);
        job.run();
    }

    private int settle(ModelAutoscaler autoscaler) {
        return autoscaler.shrink(
                () -> jobs.stream().allMatch(FleetJob::isWhole),
                () -> jobs.forEach(FleetJob::countPauses));
    }

    private static int nodesFor(double cpus) {
        return (int) Math.ceil(cpus / ModelAutoscaler.CPUS_PER_NODE);
    }

    @Override
    public void close() throws Exception {
        IOUtils.closeAll(jobs);
    }
}
