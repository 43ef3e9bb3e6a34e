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

    /** Set when a handover ends: the time since its first notice. */
    public abstract @Nullable Duration took();

    public static Notice of(Reason reason, String text) {
        return new AutoValue_Notice(reason, text, null, null);
    }

    public Notice about(@Nullable PodView subject) {
        return new AutoValue_Notice(reason(), text(), subject, took());
    }

    public Notice after(Duration duration) {
        return new AutoValue_Notice(reason(), text(), pod(), duration);
    }
}
