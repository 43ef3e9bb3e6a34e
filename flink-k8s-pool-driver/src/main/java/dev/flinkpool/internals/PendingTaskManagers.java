package dev.flinkpool.internals;

import java.util.Comparator;
import org.apache.flink.runtime.clusterframework.types.ResourceProfile;
import org.apache.flink.runtime.resourcemanager.slotmanager.FineGrainedSlotManager;
import org.apache.flink.runtime.resourcemanager.slotmanager.FineGrainedTaskManagerTracker;
import org.apache.flink.runtime.resourcemanager.slotmanager.SlotManager;

/**
 * Flink never takes a TaskManager that comes with slots in use for the one that it has asked for.
 * It counts both, so it asks for a spare pod, or at {@code slotmanager.number-of-slots.max} refuses
 * the real one.
 */
public final class PendingTaskManagers {
    private PendingTaskManagers() {}

    /** Call just before such a TaskManager reports its slots. Flink asks again if it lacks any. */
    public static void dropOne(ResourceProfile size, SlotManager slots)
            throws ReflectiveOperationException {
        Class<?> type = FineGrainedSlotManager.class;
        Class<?> declared = Class.forName(type.getPackageName() + ".TaskManagerTracker");
        var tracker =
                new HiddenField<FineGrainedTaskManagerTracker>(type, "taskManagerTracker", declared)
                        .get(slots);
        tracker.getPendingTaskManagers().stream()
                .filter(pending -> pending.getTotalResourceProfile().equals(size))
                // One that no job waits for is a redundant one.
                .max(
                        Comparator.comparing(
                                pending -> pending.getPendingSlotAllocationRecords().size()))
                .ifPresent(
                        pending ->
                                tracker.removePendingTaskManager(
                                        pending.getPendingTaskManagerId()));
    }
}
