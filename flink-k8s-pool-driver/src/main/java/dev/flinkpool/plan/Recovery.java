package dev.flinkpool.plan;

import com.google.auto.value.AutoValue;
import java.time.Instant;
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

    public static final Recovery PENDING = new AutoValue_Recovery(Kind.PENDING, null);
    public static final Recovery FAILED = new AutoValue_Recovery(Kind.FAILED, null);
    public static final Recovery ENDED = new AutoValue_Recovery(Kind.ENDED, null);

    public abstract Kind kind();

    /** When the last of its tasks began to run. */
    public abstract @Nullable Instant runningSince();

    public static Recovery running(Instant since) {
        return new AutoValue_Recovery(Kind.RUNNING, since);
    }
}
