package dev.flinkpool.plan;

import com.google.auto.value.AutoValue;
import java.time.Instant;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A busy pod that is to give way to its successor, as the timing sees it. */
@AutoValue
public abstract class LeaverView {
    /** The UID of its pod. */
    public abstract String worker();

    public abstract Exit exit();

    public abstract Usage usage();

    /** Since when its successor has been able to take over. */
    public abstract @Nullable Instant warmSince();

    /** Since when that successor has also had nothing more to fetch or load. */
    public abstract @Nullable Instant preparedSince();

    public abstract @Nullable Blockage blockage();

    /** By job id. A job that is missing is undisturbed. */
    public abstract Map<String, Activity> activities();

    /** Whether a sidecar, which its jobs may or may not need, has got SIGTERM. */
    public abstract boolean sidecarIsStopping();

    /** It is held only for batch work, and there is other room. */
    public final boolean shouldTakeNoNewTasks() {
        return exit().isForced()
                && warmSince() != null
                && usage().kind() != Usage.Kind.UNSURE
                && usage().jobs().values().stream().allMatch(job -> job == JobState.BATCH);
    }

    public static LeaverView of(
            String worker,
            Exit exit,
            Usage usage,
            @Nullable Instant warmSince,
            @Nullable Blockage blockage) {
        return new AutoValue_LeaverView(
                worker, exit, usage, warmSince, warmSince, blockage, Map.of(), false);
    }

    /** For a successor that has more to do than to boot. */
    public final LeaverView preparing(Readiness readiness) {
        Instant prepared = Readiness.of(warmSince(), "").and(readiness).since();
        return new AutoValue_LeaverView(
                worker(),
                exit(),
                usage(),
                warmSince(),
                prepared,
                blockage(),
                activities(),
                sidecarIsStopping());
    }

    public final LeaverView during(Map<String, Activity> activities, boolean sidecarIsStopping) {
        return new AutoValue_LeaverView(
                worker(),
                exit(),
                usage(),
                warmSince(),
                preparedSince(),
                blockage(),
                activities,
                sidecarIsStopping);
    }
}
