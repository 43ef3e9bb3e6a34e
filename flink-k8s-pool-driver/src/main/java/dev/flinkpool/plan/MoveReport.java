package dev.flinkpool.plan;

import com.google.auto.value.AutoValue;
import java.time.Instant;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** How a handover or a rescale stands, or how it ended. */
@AutoValue
public abstract class MoveReport {
    /** How the id of a rescale begins. */
    public static final String RESCALE = "rescale.";

    public abstract String id();

    /** The pods that leave, or the job that is rescaled. */
    public abstract String what();

    public abstract String why();

    public abstract Instant since();

    public abstract Set<String> jobs();

    public abstract HandoverPhase phase();

    /** Completes "It waits until ...". */
    public abstract String waitsFor();

    public abstract Instant deadline();

    /** Null while its jobs still run. */
    public abstract @Nullable Instant cutAt();

    /** From the cutover to the end, the best that it can still get. */
    public abstract @Nullable Verdict verdict();

    public static Builder builder() {
        return new AutoValue_MoveReport.Builder();
    }

    /** A report that is being put together. */
    @AutoValue.Builder
    public abstract static class Builder {
        public abstract Builder id(String value);

        public abstract Builder what(String value);

        public abstract Builder why(String value);

        public abstract Builder since(Instant value);

        public abstract Builder jobs(Set<String> value);

        public abstract Builder phase(HandoverPhase value);

        public abstract Builder waitsFor(String value);

        public abstract Builder deadline(Instant value);

        public abstract Builder cutAt(@Nullable Instant value);

        public abstract Builder verdict(@Nullable Verdict value);

        public abstract MoveReport build();
    }
}
