package dev.flinkpool.engine;

import dev.flinkpool.plan.Claim;
import dev.flinkpool.plan.Notice;
import dev.flinkpool.plan.PodView;
import dev.flinkpool.plan.Reason;
import dev.flinkpool.plan.WorkloadView;
import java.time.Duration;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** A leader that sees a later epoch on the cluster's objects has been deposed, and stops. */
final class Leadership {
    /** Flink ends a deposed leader well within this. One that is still here is the real one. */
    private static final Duration PATIENCE = Duration.ofMinutes(1);

    private final Context context;
    private @Nullable Instant outrankedSince;

    Leadership(Context context) {
        this.context = context;
    }

    /**
     * The API server's version counter orders leaders even when an earlier one has left nothing to
     * read. Clocks would not: they differ between machines.
     */
    void takeOver() {
        context.epoch = Math.max(latestEpoch() + 1, context.view.podVersion());
        outrankedSince = null;
    }

    boolean mayAct() {
        if (latestEpoch() <= context.epoch) {
            outrankedSince = null;
        } else if (outrankedSince == null) {
            outrankedSince = context.now();
            context.observer.notice(
                    Notice.of(
                            Reason.OUTRANKED,
                            "A newer JobManager has claimed this cluster's workloads, so this one"
                                    + " has stopped changing them."));
        } else if (context.now().isAfter(outrankedSince.plus(PATIENCE))) {
            takeOver();
        }
        return outrankedSince == null;
    }

    private long latestEpoch() {
        long latest = 0;
        for (WorkloadView workload : context.view.workloads()) {
            latest = Math.max(latest, Claim.epochOf(workload.claim()));
        }
        for (PodView pod : context.view.pods()) {
            latest = Math.max(latest, pod.leader());
        }
        return latest;
    }
}
