package dev.flinkpool.engine;

import dev.flinkpool.plan.Activity;
import dev.flinkpool.plan.Exit;
import dev.flinkpool.plan.Move;
import dev.flinkpool.plan.Readiness;
import dev.flinkpool.plan.Usage;
import java.time.Instant;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A leaver and its successor: a standby, or else the leaver's own return with its volume. */
final class Pair {
    final Worker leaver;
    private @Nullable Worker standby;
    private Usage usage;
    private Readiness readiness = Readiness.UNASKED;
    private Map<String, Activity> activities = Map.of();
    private boolean closed;

    Pair(Worker leaver, @Nullable Worker standby, Usage usage) {
        this.leaver = leaver;
        this.standby = standby;
        this.usage = usage;
    }

    @Nullable Worker standby() {
        return standby;
    }

    Exit exit() {
        return Objects.requireNonNull(leaver.exit());
    }

    /** It is kept, since Flink forgets a lost worker's slots before it tells us. */
    void see(Usage latest) {
        usage = latest;
    }

    void prepare(Context context) {
        activities = context.activities(jobs());
        readiness =
                standby != null && hasWarmStandby()
                        ? context.flink.prepare(leaver.pod(), standby.pod())
                        : Readiness.UNASKED;
    }

    /** Empty unless its standby is fetching state. */
    String fetchProgress() {
        return readiness.progress();
    }

    Set<String> jobs() {
        return usage.jobs().keySet();
    }

    boolean hasColdStandby() {
        return standby != null && !closed && move().warmSince() == null;
    }

    boolean hasWarmStandby() {
        return standby != null && !closed && !hasColdStandby();
    }

    /** From now on new tasks go to the standby, so Flink may have it before the cutover. */
    void close(Instant deadline) {
        if (!closed && standby != null) {
            closed = true;
            standby.become(new Role.Spare(deadline));
        }
    }

    boolean isClosed() {
        return closed;
    }

    Move move() {
        return toSuccessor().during(activities, leaver.pod().sidecarIsStopping());
    }

    private Move toSuccessor() {
        String uid = leaver.pod().uid();
        if (standby == null) {
            return Move.of(uid, exit(), usage, exit().since(), null);
        }
        return Move.of(
                        uid,
                        exit(),
                        usage,
                        standby.hasPod() ? standby.tenure().bootedAt() : null,
                        standby.setbacks.blockage())
                .preparing(closed ? Readiness.ALWAYS : readiness);
    }

    void swapStandbys(Pair other) {
        Worker own = Objects.requireNonNull(standby);
        adopt(Objects.requireNonNull(other.standby));
        other.adopt(own);
    }

    private void adopt(Worker next) {
        standby = next;
        readiness = Readiness.UNASKED;
        next.become(new Role.Standby(leaver));
    }
}
