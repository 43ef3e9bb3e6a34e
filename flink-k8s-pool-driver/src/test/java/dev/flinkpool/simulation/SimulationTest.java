package dev.flinkpool.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpool.plan.Reason;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;

/** Runs the seeds from {@code -Dsimulation.first}, as many as {@code -Dsimulation.seeds}. */
class SimulationTest {
    private static final long FIRST = Long.getLong("simulation.first", 0);
    private static final long SEEDS = Long.getLong("simulation.seeds", 2000);
    private static final int MOST_REPORTS = 12;

    @Test
    void noSeedBreaksAnInvariant() throws IOException {
        List<String> violations = new ArrayList<>();
        for (long seed = FIRST; seed < FIRST + SEEDS && violations.size() < MOST_REPORTS; seed++) {
            Throwable violation = new Simulation(seed, Rules.ALL).run().orElse(null);
            if (violation != null) {
                violations.add(report(seed, violation));
            }
        }
        if (!violations.isEmpty()) {
            throw new AssertionError(String.join("\n", violations));
        }
        System.out.printf("No violation in seeds %d to %d.%n", FIRST, FIRST + SEEDS - 1);
    }

    @Test
    void aSeedAlwaysPlaysOutTheSameWay() {
        for (long seed = 0; seed < 10; seed++) {
            assertThat(traceOf(seed)).hasSizeGreaterThan(100).isEqualTo(traceOf(seed));
        }
    }

    @Test
    void theSeedsReachEveryOutcomeOfTheEngine() {
        Set<Reason> unseen =
                EnumSet.of(
                        Reason.POD_REFUSED,
                        Reason.POD_MISSING,
                        Reason.UNSCHEDULABLE,
                        Reason.SPILL_OVER,
                        Reason.WORKER_DIED,
                        Reason.STRAY_POD,
                        Reason.WORKLOAD_CONTESTED,
                        Reason.IDLE_WORKER_LEFT,
                        Reason.HANDOVER_COMPLETED,
                        Reason.HANDOVER_NO_STANDBY,
                        Reason.HANDOVER_NO_CHECKPOINT,
                        Reason.HOLD_ENDED_EARLY,
                        Reason.HANDOVER_JOB_FAILED,
                        Reason.HANDOVER_LOST_SHUFFLE_DATA,
                        Reason.HANDOVER_NOT_RESUMED,
                        Reason.HANDOVER_CALLED_OFF,
                        Reason.HANDOVER_TIMED_OUT,
                        Reason.MOVE_DEFERRED,
                        Reason.VOLUME_GIVEN_UP,
                        Reason.API_ERROR,
                        Reason.OUTRANKED);
        for (long seed = 0; seed < 2000 && !unseen.isEmpty(); seed++) {
            Simulation simulation = new Simulation(seed, Rules.ALL);
            simulation.run();
            simulation.world.notices.forEach(notice -> unseen.remove(notice.reason()));
        }
        assertThat(unseen).isEmpty();
    }

    private static String report(long seed, Throwable violation) throws IOException {
        Path file = Files.createDirectories(Path.of("target")).resolve("seed-" + seed + ".log");
        List<String> trace = traceOf(seed);
        Arrays.stream(violation.getStackTrace()).limit(8).forEach(at -> trace.add("at " + at));
        Files.write(file, trace);
        return "Seed " + seed + ": " + violation + ". Its trace is in " + file;
    }

    private static List<String> traceOf(long seed) {
        Simulation simulation = new Simulation(seed, Rules.ALL);
        List<String> trace = simulation.world.time.trace();
        simulation.run();
        return trace;
    }
}
