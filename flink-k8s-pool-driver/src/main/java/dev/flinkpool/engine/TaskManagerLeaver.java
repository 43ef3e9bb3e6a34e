package dev.flinkpool.engine;

import dev.flinkpool.plan.Activity;
import dev.flinkpool.plan.Exit;
import dev.flinkpool.plan.LeaverView;
import dev.flinkpool.plan.PodId;
import dev.flinkpool.plan.Readiness;
import dev.flinkpool.plan.Successor;
import dev.flinkpool.plan.Usage;
import java.time.Instant;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A worker that leaves. Its successor is a standby, or else its own return with its volume. */
final class TaskManagerLeaver implements Leaver {
    final Worker worker;
    private @Nullable Worker standby;
    private Usage usage;
    private String fetchProgress = "";
    private boolean closed;

    TaskManagerLeaver(Worker worker, @Nullable Worker standby, Usage usage) {
        this.worker = worker;
        this.standby = standby;
        this.usage = usage;
    }

    @Override
    public PodId id() {
        return worker.pod().id();
    }

    @Override
    public Exit exit() {
        return Objects.requireNonNull(worker.exit());
    }

    @Override
    public Set<String> jobs() {
        return usage.jobs().keySet();
    }

    @Override
    public Successor successor() {
        if (standby == null) {
            return Successor.of(Successor.Kind.SAME_VOLUME);
        }
        return hasWarmStandby()
                ? Successor.of(standby.pod().id(), standby.isGranted())
                : Successor.of(Successor.Kind.NONE);
    }

    @Override
    public LeaverView view(Map<String, Activity> activities, Readiness readiness) {
        fetchProgress = readiness.progress();
        return LeaverView.of(
                        id().uid(),
                        exit(),
                        usage,
                        warmSince(),
                        standby == null ? null : standby.startHistory.blockage)
                .preparing(readiness)
                .during(activities, worker.pod().sidecarIsStopping());
    }

    @Nullable Worker standby() {
        return standby;
    }

    /** It is kept, since Flink forgets a lost worker's slots before it tells us. */
    void see(Usage latest) {
        usage = latest;
    }

    /** Empty unless its standby is fetching state. */
    String fetchProgress() {
        return fetchProgress;
    }

    boolean hasColdStandby() {
        return standby != null && !closed && warmSince() == null;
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

    void swapStandbys(TaskManagerLeaver other) {
        Worker own = Objects.requireNonNull(standby);
        adopt(Objects.requireNonNull(other.standby));
        other.adopt(own);
    }

    private @Nullable Instant warmSince() {
        if (standby == null) {
            return exit().since();
        }
        return standby.hasPod() ? standby.workerPod().bootedAt : null;
    }

    private void adopt(Worker next) {
        standby = next;
        next.become(new Role.Standby(worker));
    }
}
