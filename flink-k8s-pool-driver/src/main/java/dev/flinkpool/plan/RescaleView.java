package dev.flinkpool.plan;

import com.google.auto.value.AutoValue;
import java.time.Instant;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A rescale that Flink has decided on, as the job's master sees it. */
@AutoValue
public abstract class RescaleView {
    /** When Flink decided on it, which tells it from any other. */
    public abstract Instant since();

    /** When it stopped being held, for whatever cause. Null until then. */
    public abstract @Nullable Instant endedAt();

    public abstract Activity activity();

    /** It changes with the layout. Zero while the job has too few slots for any. */
    public abstract int version();

    /** The RPC address of each TaskManager that the layout uses. */
    public abstract Map<PodId, String> targets();

    /** Those that run tasks now. */
    public abstract Set<PodId> sources();

    /** Whether the job has all the slots that it has asked for. */
    public abstract boolean hasAllSlots();

    /** Such as "from 4 to 2 slots, and from 2 to 1 TaskManagers". */
    public abstract String change();

    public static Builder builder() {
        return new AutoValue_RescaleView.Builder()
                .version(0)
                .targets(Map.of())
                .sources(Set.of())
                .hasAllSlots(false)
                .change("to more slots than it has");
    }

    @AutoValue.Builder
    public abstract static class Builder {
        public abstract Builder since(Instant value);

        public abstract Builder endedAt(@Nullable Instant value);

        public abstract Builder activity(Activity value);

        public abstract Builder version(int value);

        public abstract Builder targets(Map<PodId, String> value);

        public abstract Builder sources(Set<PodId> value);

        public abstract Builder hasAllSlots(boolean value);

        public abstract Builder change(String value);

        public abstract RescaleView build();
    }
}
