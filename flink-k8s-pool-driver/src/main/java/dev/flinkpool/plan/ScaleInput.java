package dev.flinkpool.plan;

import com.google.auto.value.AutoValue;
import java.util.List;
import java.util.Set;

/** One fenced workload as the watch shows it, with what the watch may not show yet. */
@AutoValue
public abstract class ScaleInput {
    public abstract WorkloadView workload();

    public abstract Fence fence();

    public abstract List<PodView> pods();

    /** UIDs of pods whose admission has been sent and has not come back through the watch. */
    public abstract Set<String> admitting();

    /** UIDs of pods that are being deleted. */
    public abstract Set<String> doomed();

    /** The resource version of the last admission. For a Deployment a departure counts too. */
    public abstract long lastAdmission();

    /** How many workers wait for a pod of this workload. */
    public abstract int waiting();

    public abstract int reserve();

    /**
     * Whether it has had too many parked pods for longer than a replacement takes to be asked for.
     */
    public abstract boolean surplusHasLasted();

    /** Ordinals that are kept for workers on their way back. Those are not among the waiting. */
    public abstract Set<Integer> kept();

    public static Builder builder() {
        return new AutoValue_ScaleInput.Builder().kept(Set.of()).surplusHasLasted(false);
    }

    @AutoValue.Builder
    public abstract static class Builder {
        public abstract Builder workload(WorkloadView value);

        public abstract Builder fence(Fence value);

        public abstract Builder pods(List<PodView> value);

        public abstract Builder admitting(Set<String> value);

        public abstract Builder doomed(Set<String> value);

        public abstract Builder lastAdmission(long value);

        public abstract Builder waiting(int value);

        public abstract Builder reserve(int value);

        public abstract Builder surplusHasLasted(boolean value);

        public abstract Builder kept(Set<Integer> value);

        public abstract ScaleInput build();
    }
}
