package dev.flinkpool.plan;

import com.google.auto.value.AutoValue;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** An outcome with its grounds. At the cutover it is the best that the handover can still get. */
@AutoValue
public abstract class Verdict {
    public abstract Outcome outcome();

    public abstract String detail();

    /** From the cutover until the last job ran again, or until the wait for that was given up. */
    public abstract @Nullable Duration pause();

    public static Verdict of(Outcome outcome, String detail) {
        return new AutoValue_Verdict(outcome, detail, null);
    }

    Verdict then(Outcome last, String sequel, @Nullable Duration pause) {
        return new AutoValue_Verdict(last, detail() + "; " + sequel, pause);
    }
}
