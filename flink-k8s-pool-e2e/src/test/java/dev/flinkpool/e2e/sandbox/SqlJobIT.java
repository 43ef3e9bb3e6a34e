package dev.flinkpool.e2e.sandbox;

import static dev.flinkpool.e2e.Patience.await;
import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpool.demo.Tripwire;
import dev.flinkpool.e2e.Disk;
import dev.flinkpool.e2e.Patience;
import dev.flinkpool.plan.Reason;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Two SQL jobs grow older than Flink's cache of generated code, and are then moved. */
@OnSandbox
@Tag("matrix")
class SqlJobIT {
    private static final Duration BEYOND_THE_CACHE = Duration.ofSeconds(320);
    private static final String SCRIPT =
"""
CREATE TEMPORARY FUNCTION tripwire AS 'dev.flinkpool.demo.Tripwire'

CREATE TABLE numbers (n BIGINT) WITH ('connector' = 'datagen', 'rows-per-second' = '50')

CREATE TABLE totals (k BIGINT, total BIGINT) WITH ('connector' = 'blackhole')

INSERT INTO totals SELECT MOD(tripwire(n), 10), COUNT(*) FROM numbers GROUP BY MOD(tripwire(n), 10)
""";

    private static final Map<String, FlinkCluster> CLUSTERS = new HashMap<>();

    @BeforeAll
    static void letTheJobsAge() {
        for (String version : List.of(Submission.FLINK_1, Submission.FLINK_2)) {
            String name = "sql-" + version.replace('.', '-');
            FlinkCluster cluster =
                    Sandbox.shared()
                            .submit(
                                    Submission.application(name)
                                            .flink(version)
                                            .workload("replicaset")
                                            .sql(SCRIPT)
                                            .set(
                                                    "env.java.opts.taskmanager",
                                                    "-Xlog:class+load:file=/data/"
                                                            + name
                                                            + "/log/classes-%t.txt:timemillis"));
            await("the job to run").until(cluster.awaitJobId()::isRunning);
            CLUSTERS.put(version, cluster);
        }
        Patience.letPass(BEYOND_THE_CACHE);
    }

    @ParameterizedTest
    @ValueSource(strings = {Submission.FLINK_1, Submission.FLINK_2})
    void nothingIsCompiledAfterTheCutoverAndNoneOfTheUsersCodeRunsBefore(String version) {
        FlinkCluster cluster = CLUSTERS.get(version);
        Job job = cluster.awaitJobId();
        List<String> before = job.taskManagers();
        Episode episode = new Episode(cluster, job);

        cluster.evict(before.get(0));
        await("the outcome").until(() -> !episode.reports(Reason.HANDOVER_COMPLETED).isEmpty());
        await("a checkpoint after the restart")
                .until(
                        () ->
                                job.checkpoints().at("/latest/completed/trigger_timestamp").asLong()
                                        > episode.lastStop().toEpochMilli());

        assertThat(compilations(cluster))
                .anyMatch(episode.start()::isBefore)
                .allMatch(episode.lastStop()::isAfter);
        String standby =
                job.taskManagers().stream()
                        .filter(pod -> !before.contains(pod))
                        .findAny()
                        .orElseThrow();
        assertThat(
                        cluster.logOf(standby)
                                .lines()
                                .filter(line -> line.contains(Tripwire.TRIPPED))
                                .map(Job::timeOf))
                .isNotEmpty()
                .allMatch(episode.lastStop()::isBefore);
        assertThat(episode.reports(Reason.HANDOVER_COMPLETED).get(0))
                .containsPattern(
                        "[0-9]+ to cancel and find slots, [0-9]+ to deploy, [0-9]+ to restore and open");
    }

    /** When any TaskManager's JVM has loaded a class that SQL generated. */
    private static List<Instant> compilations(FlinkCluster cluster) {
        Pattern generated = Pattern.compile("\\[([0-9]+)ms] [A-Za-z]+\\$[0-9]+ ");
        return Disk.list(cluster.folder().resolve("log")).stream()
                .filter(file -> file.getFileName().toString().startsWith("classes-"))
                .flatMap(file -> generated.matcher(Disk.read(file)).results())
                .map(line -> Instant.ofEpochMilli(Long.parseLong(line.group(1))))
                .toList();
    }
}
