package dev.flinkpool.plan;

import com.google.auto.value.AutoValue;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** Something that users should hear about. */
@AutoValue
public abstract class Notice {
    public abstract Reason reason();

    public abstract String text();

    /** The pod that it is about, if any. */
    public abstract @Nullable PodView pod();

    /** Set when a handover ends: the time from its first notice until its leavers had gone. */
    public abstract @Nullable Duration took();

    /** Set when a handover ends: see {@link Verdict#pause()}. */
    public abstract @Nullable Duration pause();

    public static Notice of(Reason reason, String text) {
        return new AutoValue_Notice(reason, text, null, null, null);
    }

    public Notice about(@Nullable PodView subject) {
        return new AutoValue_Notice(reason(), text(), subject, took(), pause());
    }

    public Notice timed(@Nullable Duration held, @Nullable Duration paused) {
        return new AutoValue_Notice(reason(), text(), pod(), held, paused);
    }
}
