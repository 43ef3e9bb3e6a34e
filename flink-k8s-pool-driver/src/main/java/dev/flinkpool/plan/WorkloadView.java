package dev.flinkpool.plan;

import com.google.auto.value.AutoValue;
import dev.flinkpool.config.WorkloadKind;
import org.jspecify.annotations.Nullable;

/** A ReplicaSet, StatefulSet or Deployment of ours. */
@AutoValue
public abstract class WorkloadView {
    public abstract WorkloadKind kind();

    public abstract String uid();

    /**
     * Tells its pods from those of an earlier workload of this name. It is the UID, except for a
     * Deployment: its pods name a ReplicaSet that we may not read, so its template has a token.
     */
    public abstract String lineage();

    public abstract String name();

    public abstract String pool();

    /** The revision of the pool's settings that it was made from. */
    public abstract String revision();

    public abstract String spec();

    public abstract int replicas();

    public abstract long version();

    public abstract long generation();

    public abstract long observedGeneration();

    /** See {@link Claim}. Empty if there is none. */
    public abstract String claim();

    public abstract boolean deleting();

    /** A Deployment that has been lowered. None of its pods is admitted any more. */
    public abstract boolean closed();

    /** A ReplicaSet that any Deployment with a matching selector could take, or has taken. */
    public abstract boolean adoptable();

    /** Why its controller cannot create pods, where the kind reports that. */
    public abstract @Nullable String refusal();

    public abstract Builder toBuilder();

    public static Builder builder() {
        return new AutoValue_WorkloadView.Builder().deleting(false).closed(false).adoptable(false);
    }

    @AutoValue.Builder
    public abstract static class Builder {
        public abstract Builder kind(WorkloadKind value);

        public abstract Builder uid(String value);

        public abstract Builder lineage(String value);

        public abstract Builder name(String value);

        public abstract Builder pool(String value);

        public abstract Builder revision(String value);

        public abstract Builder spec(String value);

        public abstract Builder replicas(int value);

        public abstract Builder version(long value);

        public abstract Builder generation(long value);

        public abstract Builder observedGeneration(long value);

        public abstract Builder claim(String value);

        public abstract Builder deleting(boolean value);

        public abstract Builder closed(boolean value);

        public abstract Builder adoptable(boolean value);

        public abstract Builder refusal(@Nullable String value);

        public abstract WorkloadView build();
    }
}
