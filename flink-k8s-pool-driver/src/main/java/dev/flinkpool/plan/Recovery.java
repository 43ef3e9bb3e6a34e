package dev.flinkpool.plan;

import com.google.auto.value.AutoValue;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** How a job has fared since it lost workers. */
@AutoValue
public abstract class Recovery {
    public enum Kind {
        PENDING,
        RUNNING,
        FAILED,
        /** It has finished, or was cancelled. */
        ENDED
    }

    public static final Recovery PENDING = new AutoValue_Recovery(Kind.PENDING, List.of());
    public static final Recovery FAILED = new AutoValue_Recovery(Kind.FAILED, List.of());
    public static final Recovery ENDED = new AutoValue_Recovery(Kind.ENDED, List.of());

    public abstract Kind kind();

    /**
     * When the last task to run was deployed, began to restore, and ran. Empty unless the job runs.
     */
    abstract List<Instant> steps();

    public final @Nullable Instant runningSince() {
        return steps().isEmpty() ? null : steps().get(steps().size() - 1);
    }

    /** Empty if no task was deployed after the cutover. */
    public final String phasesSince(Instant cutAt) {
        if (steps().size() < 3 || steps().get(0).isBefore(cutAt)) {
            return "";
        }
        return String.format(
                Locale.ROOT,
                ": %d to cancel and find slots, %d to deploy, %d to restore and open",
                Duration.between(cutAt, steps().get(0)).toMillis(),
                Duration.between(steps().get(0), steps().get(1)).toMillis(),
                Duration.between(steps().get(1), steps().get(2)).toMillis());
    }

    public static Recovery running(Instant... steps) {
        return new AutoValue_Recovery(Kind.RUNNING, List.of(steps));
    }
}
