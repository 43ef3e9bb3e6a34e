package dev.flinkpool.internals;

import java.lang.reflect.Method;
import org.apache.flink.runtime.clusterframework.types.ResourceProfile;
import org.apache.flink.runtime.resourcemanager.slotmanager.FineGrainedSlotManager;
import org.apache.flink.runtime.resourcemanager.slotmanager.FineGrainedTaskManagerTracker;
import org.apache.flink.runtime.resourcemanager.slotmanager.SlotManager;

/**
 * Flink never takes a TaskManager that has slots in use for the one that it has asked for. It
 * counts both against {@code slotmanager.number-of-slots.max} and its like, and refuses the real
 * one.
 */
public final class SlotLimit {
    private SlotLimit() {}

    /** Call just before such a TaskManager reports its slots. Flink asks again if it lacks any. */
    public static void makeRoomFor(ResourceProfile size, SlotManager slots)
            throws ReflectiveOperationException {
        Class<?> type = FineGrainedSlotManager.class;
        Method exceeds =
                type.getDeclaredMethod(
                        "isMaxTotalResourceExceededAfterAdding", ResourceProfile.class);
        exceeds.setAccessible(true);
        if (type.isInstance(slots) && (Boolean) exceeds.invoke(slots, size)) {
            Class<?> declared = Class.forName(type.getPackageName() + ".TaskManagerTracker");
            var tracker =
                    new HiddenField<FineGrainedTaskManagerTracker>(
                                    type, "taskManagerTracker", declared)
                            .get(slots);
            tracker.getPendingTaskManagers().stream()
                    .filter(pending -> pending.getTotalResourceProfile().equals(size))
                    .findAny()
                    .ifPresent(
                            pending ->
                                    tracker.removePendingTaskManager(
                                            pending.getPendingTaskManagerId()));
        }
    }
}
