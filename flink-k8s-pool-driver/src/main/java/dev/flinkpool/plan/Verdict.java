package dev.flinkpool.plan;

import com.google.auto.value.AutoValue;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** An outcome with its grounds. At the cutover it is the best that the handover can still get. */
@AutoValue
public abstract class Verdict {
    public abstract Outcome outcome();

    public abstract String detail();

    /** From the cutover until the last job ran again, or until the wait for that was given up. */
    public abstract @Nullable Duration pause();

    /** The parts of the pause, as {@link Recovery#phases} has them. */
    public abstract List<Duration> phases();

    public static Verdict of(Outcome outcome, String detail) {
        return new AutoValue_Verdict(outcome, detail, null, List.of());
    }

    /** The same, once the job runs again. */
    public final Verdict resumed(Instant cutAt, Recovery job) {
        Instant at = Objects.requireNonNull(job.runningSince());
        Duration pause = at.isAfter(cutAt) ? Duration.between(cutAt, at) : Duration.ZERO;
        return new AutoValue_Verdict(
                outcome(),
                detail() + "; the pause was " + pause.toMillis() + " ms" + job.phasesSince(cutAt),
                pause,
                job.phases(cutAt));
    }

    Verdict then(Outcome last, String sequel, @Nullable Duration pause) {
        return new AutoValue_Verdict(last, detail() + "; " + sequel, pause, List.of());
    }
}
