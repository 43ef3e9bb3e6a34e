package dev.flinkpool.internals;

import dev.flinkpool.plan.PodId;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.apache.flink.api.common.time.Deadline;
import org.apache.flink.runtime.clusterframework.types.ResourceID;
import org.jspecify.annotations.Nullable;

/**
 * From the first stopped task until all may run again: the old ones have closed, and none could go
 * to a leaver. It lives on the JobMaster's thread.
 */
final class Pause {
    /** How long stopped tasks wait for a leaver that neither closes its own nor ends. */
    static final Duration LEAVER_PATIENCE = Duration.ofSeconds(30);

    final List<Scheduling.Interruption> interruptions = new ArrayList<>();
    final ClosingTasks closing;

    private final @Nullable SlotReplacement replacement;
    private final Set<ResourceID> connected;

    private final Set<PodId> leavers = new HashSet<>();

    private final Deadline leaversDue = Deadline.fromNow(LEAVER_PATIENCE);
    private Deadline slotsDue = Deadline.now();
    private boolean moreLeaversMayFollow = true;

    /**
     * @param replacement null if Flink finds the slots, as after any failure
     * @param connected a live view of the JobMaster's TaskManagers
     */
    Pause(@Nullable SlotReplacement replacement, ClosingTasks closing, Set<ResourceID> connected) {
        this.replacement = replacement;
        this.closing = closing;
        this.connected = connected;
    }

    void expect(ResourceID leaver, Duration slotPatience) {
        leavers.add(PodIds.of(leaver));
        moreLeaversMayFollow = true;
        if (slotPatience.compareTo(slotsDue.timeLeft()) > 0) {
            slotsDue = Deadline.fromNow(slotPatience);
        }
    }

    void allLeaversAreNamed() {
        moreLeaversMayFollow = false;
    }

    boolean isLeaver(ResourceID taskManager) {
        return leavers.contains(PodIds.of(taskManager));
    }

    boolean isOverdue() {
        return !leaversDue.hasTimeLeft();
    }

    boolean tryEnd() throws ReflectiveOperationException {
        boolean mustWait =
                !isOverdue()
                        && (!closing.haveClosed()
                                || moreLeaversMayFollow
                                || (replacement != null && replacement.isUnderWay())
                                || couldGoToALeaver());
        if (mustWait) {
            return false;
        }
        boolean awaitSlots = slotsDue.hasTimeLeft();
        interruptions.removeIf(interruption -> interruption.tryResume(awaitSlots));
        if (interruptions.isEmpty() && replacement != null) {
            replacement.end();
        }
        return interruptions.isEmpty();
    }

    void abandon() {
        Optional.ofNullable(replacement).ifPresent(SlotReplacement::end);
        interruptions.forEach(Scheduling.Interruption::abandon);
    }

    private boolean couldGoToALeaver() {
        return List.copyOf(connected).stream()
                .filter(this::isLeaver)
                .anyMatch(leaver -> replacement == null || !replacement.tryToPartWith(leaver));
    }
}
