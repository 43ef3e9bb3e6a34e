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

    /**
     * The times to cancel and find slots, to deploy, and to restore. Empty if no task was deployed
     * after the cutover.
     */
    final List<Duration> phases(Instant cutAt) {
        return steps().size() < 3 || steps().get(0).isBefore(cutAt)
                ? List.of()
                : List.of(
                        Duration.between(cutAt, steps().get(0)),
                        Duration.between(steps().get(0), steps().get(1)),
                        Duration.between(steps().get(1), steps().get(2)));
    }

    public final String phasesSince(Instant cutAt) {
        Object[] millis = phases(cutAt).stream().map(Duration::toMillis).toArray();
        return millis.length == 0
                ? ""
                : String.format(
                        Locale.ROOT,
                        ": %d to cancel and find slots, %d to deploy, %d to restore and open",
                        millis);
    }

    public static Recovery running(Instant... steps) {
        return new AutoValue_Recovery(Kind.RUNNING, List.of(steps));
    }
}
