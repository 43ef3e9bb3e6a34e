package dev.flinkpool.plan;

import java.nio.charset.StandardCharsets;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.UUID;

/**
 * Where each task of a moving job goes. That alone decides which files a standby fetches, which
 * slots it allocates, and how tasks are placed.
 */
public final class Layout {
    private final Map<Slot, Slot> targets = new LinkedHashMap<>();

    /** The same move of the same slots always has the same layout, so it need not be kept. */
    public Layout(JobMove move, Collection<Slot> slots) {
        for (Slot slot : slots) {
            Successor successor = move.successors().get(slot.taskManager());
            if (successor == null || successor.kind() == Successor.Kind.SAME_VOLUME) {
                targets.put(slot, slot);
            } else if (successor.standby() != null) {
                targets.put(slot, copyOn(successor.standby(), slot));
            }
        }
    }

    /** By the slot that the tasks are in now. Those of any other slot are left to Flink. */
    public Map<Slot, Slot> targets() {
        return Collections.unmodifiableMap(targets);
    }

    public Map<Slot, Slot> arrivingAt(PodId standby) {
        Map<Slot, Slot> arriving = new LinkedHashMap<>(targets);
        arriving.values().removeIf(target -> !target.taskManager().equals(standby));
        return arriving;
    }

    private static Slot copyOn(PodId standby, Slot slot) {
        UUID id = UUID.nameUUIDFromBytes((slot.id() + standby).getBytes(StandardCharsets.UTF_8));
        return Slot.of(id.toString().replace("-", ""), standby, slot.tasks());
    }
}
