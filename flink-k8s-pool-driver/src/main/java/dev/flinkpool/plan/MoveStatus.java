package dev.flinkpool.plan;

import com.google.auto.value.AutoValue;
import java.util.Map;

/** How a {@link JobMove} stands. */
@AutoValue
public abstract class MoveStatus {
    /** Before the cutover. It may be out of date, unless the job is reserved. */
    public abstract Activity activity();

    /** Before the cutover, by leaver. One that is missing has nothing to wait for. */
    public abstract Map<PodId, Readiness> readiness();

    public abstract Recovery recovery();

    public static MoveStatus before(Activity activity, Map<PodId, Readiness> readiness) {
        return new AutoValue_MoveStatus(activity, readiness, Recovery.PENDING);
    }

    public static MoveStatus after(Recovery recovery) {
        return new AutoValue_MoveStatus(Activity.UNDISTURBED, Map.of(), recovery);
    }
}
