package dev.flinkpool.benchmark;

import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpool.demo.DemoJob;
import dev.flinkpool.e2e.Disk;
import dev.flinkpool.e2e.Patience;
import dev.flinkpool.e2e.sandbox.Episode;
import dev.flinkpool.e2e.sandbox.FlinkCluster;
import dev.flinkpool.e2e.sandbox.Job;
import dev.flinkpool.e2e.sandbox.Journal;
import dev.flinkpool.e2e.sandbox.Nodes;
import dev.flinkpool.e2e.sandbox.Sandbox;
import dev.flinkpool.e2e.sandbox.Submission;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.PodBuilder;

/** One job, drained again and again. A drain that breaks exactly-once state ends the benchmark. */
final class Series {
    static final Duration SINCE_CHECKPOINT = Duration.ofSeconds(5);

    private final Sandbox sandbox = Sandbox.shared();
    private final Scenario scenario;
    private final Side side;
    private final FlinkCluster cluster;
    private final Job job;

    Series(Scenario scenario, Side side) {
        this.scenario = scenario;
        this.side = side;
        Submission submission = asInProduction(scenario.id() + "-" + side.id());
        if (scenario == Scenario.SHARED) {
            sandbox.nodes().cordonAllBut(Nodes.JOB_MANAGER_NODE, "node-2");
        }
        cluster = sandbox.submit(scenario.applyTo(side.applyTo(submission)));
        job = cluster.awaitJob();
        Disk.write(cluster.folder().resolve(Scenario.SLOW_START_FILE), "");
    }

    /** Flink's default JVM options and memory, and a node for each TaskManager. */
    static Submission asInProduction(String name) {
        return Submission.application(name)
                .withoutFastBoot()
                .set("jobmanager.memory.process.size", "1600m")
                .set("taskmanager.memory.process.size", "1728m")
                .taskManagerPod(Series::aloneOnItsNode);
    }

    Drain drain(int number) {
        if (scenario.movesTheJobManager()) {
            cluster.awaitTaskManagers(2);
        }
        // An adaptive job may have come back small. It grows again at a checkpoint.
        Patience.await("a checkpoint on both TaskManagers")
                .until(
                        () -> {
                            boolean whole = job.taskManagers().size() == 2;
                            job.checkpoint();
                            return whole;
                        });
        var checkpoint = job.checkpoints().at("/latest/completed");
        if (scenario == Scenario.ROCKSDB) {
            assertThat(checkpoint.get("state_size").asLong())
                    .isGreaterThanOrEqualTo((long) Scenario.LARGE_STATE_MB << 20);
        }
        Instant due =
                Instant.ofEpochMilli(checkpoint.get("latest_ack_timestamp").asLong())
                        .plus(SINCE_CHECKPOINT);
        sandbox.nodes().reset();
        String target = target(number);
        Episode episode = new Episode(cluster, job);
        Patience.letPass(Duration.between(Instant.now(), due));

        Instant start = Instant.now();
        Duration took = sandbox.nodes().drain(target);
        // Only the journal is read until the job is back: REST calls would load the JobManager.
        job.awaitNewRecords();

        Journal journal = job.journal();
        return new Drain(
                scenario,
                side,
                start,
                Instant.now(),
                journal.outageSince(start),
                journal.longestWaitSince(start, DemoJob.DEFAULT_RATE),
                journal.replayedSince(start),
                scenario.movesTheJobManager() ? episode.restores() : episode.restarts(),
                took);
    }

    /** The JobManager's node, or else the TaskManagers' in turn, but never one that is both. */
    private String target(int number) {
        List<String> nodes = cluster.nodesOf(job);
        assertThat(nodes).hasSize(2);
        String jobManagers = cluster.jobManagerPod().getSpec().getNodeName();
        if (scenario.movesTheJobManager()) {
            assertThat(nodes.contains(jobManagers)).isEqualTo(scenario == Scenario.SHARED);
            if (scenario == Scenario.SHARED) {
                // That leaves two nodes, each of which gets a TaskManager.
                sandbox.nodes().cordon(cluster.otherNodes().get(0));
            }
            return jobManagers;
        }
        List<String> targets = nodes.stream().filter(node -> !node.equals(jobManagers)).toList();
        return targets.get(number % targets.size());
    }

    String jobManagerLog() {
        return cluster.jobManagerLog();
    }

    Journal journal() {
        return job.journal();
    }

    private static PodBuilder aloneOnItsNode(PodBuilder pod) {
        return pod.editSpec()
                .editAffinity()
                .withNewPodAntiAffinity()
                .addNewRequiredDuringSchedulingIgnoredDuringExecution()
                .withTopologyKey("kubernetes.io/hostname")
                .withNewLabelSelector()
                .withMatchLabels(Map.of("component", "taskmanager"))
                .endLabelSelector()
                .endRequiredDuringSchedulingIgnoredDuringExecution()
                .endPodAntiAffinity()
                .endAffinity()
                .endSpec();
    }
}
