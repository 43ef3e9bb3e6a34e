package dev.flinkpool.cli.check;

import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpool.config.PoolSettings;
import dev.flinkpool.kube.StoredMove;
import dev.flinkpool.plan.MoveReport;
import dev.flinkpool.plan.Outcome;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.flink.configuration.Configuration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class EstimateTest {
    private static final long GIB = 1 << 30;

    @ParameterizedTest
    @CsvSource({
        "EmbeddedRocksDBStateBackend, false, , 1.5, more CPU",
        "ForStStateBackend, false, , 11.7, asynchronous state",
        "HashMapStateBackend, false, , 6.6, state.backend.type to rocksdb",
        "EmbeddedRocksDBStateBackend, true, , 11.7, state.changelog.enabled off",
        "EmbeddedRocksDBStateBackend, false, handover.warm-state=false, 11.7, turn warm state back on",
        "EmbeddedRocksDBStateBackend, false, handover.fetch-rate=1mb, 11.7, raise kubernetes.pool.handover.timeout",
        "EmbeddedRocksDBStateBackend, false, handover.enabled=false, 21.7, remove kubernetes.pool.handover.enabled"
    })
    void withNoMoveSeenItGoesByTheBackEnd(
            String backend, boolean changelog, String setting, double pause, String advice) {
        Map<String, String> keys = new HashMap<>(Map.of("kubernetes.pool.workload", "replicaset"));
        if (setting != null) {
            keys.put("kubernetes.pool." + setting.split("=")[0], setting.split("=")[1]);
        }

        Map<String, Object> json =
                new Estimate(
                                job(Estimate.Restore.of(backend, changelog)),
                                PoolSettings.parse(Configuration.fromMap(keys)),
                                List.of())
                        .json();

        assertThat(json).containsEntry("pauseSeconds", pause);
        assertThat(json.get("advice")).asString().contains(advice);
    }

    @Test
    void theJobsOwnDrainsCountAndGrowWithItsState() {
        List<StoredMove> moves =
                List.of(
                        move("1", "job", 3000),
                        move("2", "job", 4000),
                        move("3", "job", 60_000),
                        move("4", "other", 90_000),
                        move(MoveReport.RESCALE + 5, "job", 90_000));

        assertThat(ofTheHeap(moves))
                .containsEntry("movesSeen", 3)
                .containsEntry("pauseSeconds", 6.6);
    }

    @Test
    void movesWithNoStandbyAreTheFirstThingToMend() {
        StoredMove move = move("1", "job", 20_000);
        move.outcome = Outcome.NO_STANDBY.label();

        assertThat(ofTheHeap(List.of(move)).get("advice"))
                .asString()
                .contains("room for a standby");
    }

    private static Map<String, Object> ofTheHeap(List<StoredMove> moves) {
        return new Estimate(
                        job(Estimate.Restore.DESERIALISED),
                        PoolSettings.parse(
                                Configuration.fromMap(
                                        Map.of("kubernetes.pool.workload", "replicaset"))),
                        moves)
                .json();
    }

    private static Estimate.Job job(Estimate.Restore restore) {
        return new Estimate.Job("job", restore, 2, GIB, 1);
    }

    private static StoredMove move(String id, String job, long pauseMillis) {
        StoredMove move = new StoredMove();
        move.id = id;
        move.jobs = List.of(job);
        move.pauseMillis = pauseMillis;
        move.shareBytes = GIB / 2;
        return move;
    }
}
