package dev.flinkpool.plan;

import com.google.auto.value.AutoValue;
import java.util.Set;

/** One of a job's slots, with the ids of the tasks that run there. */
@AutoValue
public abstract class Slot {
    /** Its allocation id, in hexadecimal. */
    public abstract String id();

    public abstract PodId taskManager();

    public abstract Set<String> tasks();

    public static Slot of(String id, PodId taskManager, Set<String> tasks) {
        return new AutoValue_Slot(id, taskManager, tasks);
    }
}
