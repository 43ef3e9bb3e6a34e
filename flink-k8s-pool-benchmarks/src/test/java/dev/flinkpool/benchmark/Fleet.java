package dev.flinkpool.benchmark;

import static dev.flinkpool.e2e.Patience.await;

import dev.flinkpool.e2e.controlplane.ControlPlane;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.apache.flink.util.IOUtils;

/** Nodes and jobs. The seed decides the jobs' sizes and which of them end, whatever the driver. */
final class Fleet implements AutoCloseable {
    record Outcome(
            int nodesAtFirst,
            int nodesLeft,
            int leastPossible,
            List<Scenario> pauses,
            int drains) {}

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
        for (int node = 0; node < nodesAtFirst; node++) {
            autoscaler.addNode();
        }
        for (Size size : sizes) {
            FleetJob job = new FleetJob(plane, driver, size);
            jobs.add(job);
            autoscaler.growUntil(job::hasJobManager);
            job.start();
            autoscaler.growUntil(job::isWhole);
            job.run();
        }

        Collections.shuffle(jobs, random);
        while (jobs.size() > JOBS / 2) {
            jobs.remove(0).close();
        }
        int pods = jobs.stream().mapToInt(job -> job.size.pods()).sum();
        await("the ended jobs' pods to go").until(() -> autoscaler.pods().size() == pods);
        int drains =
                autoscaler.shrink(
                        () -> jobs.stream().allMatch(FleetJob::isWhole),
                        () -> jobs.forEach(FleetJob::countPauses));
        return new Outcome(
                nodesAtFirst,
                autoscaler.nodes().size(),
                // Pods of one or two CPUs can always fill such nodes without a gap.
                nodesFor(jobs.stream().mapToInt(job -> job.size.cpus()).sum()),
                jobs.stream().flatMap(job -> job.pauses().stream()).toList(),
                drains);
    }

    private static int nodesFor(double cpus) {
        return (int) Math.ceil(cpus / ModelAutoscaler.CPUS_PER_NODE);
    }

    @Override
    public void close() throws Exception {
        IOUtils.closeAll(jobs);
    }
}
