package dev.flinkpool.internals;

import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.apache.flink.api.common.time.Deadline;
import org.apache.flink.runtime.clusterframework.types.ResourceID;

/**
 * From the first stopped task until all may run again: the old ones have closed, and none could go
 * to a leaver. It lives on the JobMaster's thread.
 */
final class Pause {
    /** How long stopped tasks wait for a leaver that neither closes its own nor ends. */
    static final Duration LEAVER_PATIENCE = Duration.ofSeconds(30);

    final List<Scheduling.Interruption> interruptions = new ArrayList<>();
    final ClosingTasks closing;

    private final Succession succession;
    private final Set<ResourceID> connected;

    /** With the pod's UID, since a StatefulSet's next pod has the same name. */
    private final Set<String> leavers = new HashSet<>();

    private final Deadline leaversDue = Deadline.fromNow(LEAVER_PATIENCE);
    private Deadline slotsDue = Deadline.now();
    private boolean moreLeaversMayFollow = true;

    /**
     * @param connected a live view of the JobMaster's TaskManagers
     */
    Pause(Succession succession, ClosingTasks closing, Set<ResourceID> connected) {
        this.succession = succession;
        this.closing = closing;
        this.connected = connected;
    }

    void expect(ResourceID leaver, Duration slotPatience) {
        leavers.add(leaver.getStringWithMetadata());
        moreLeaversMayFollow = true;
        if (slotPatience.compareTo(slotsDue.timeLeft()) > 0) {
            slotsDue = Deadline.fromNow(slotPatience);
        }
    }

    void allLeaversAreNamed() {
        moreLeaversMayFollow = false;
    }

    boolean isLeaver(ResourceID taskManager) {
        return leavers.contains(taskManager.getStringWithMetadata());
    }

    boolean isOverdue() {
        return !leaversDue.hasTimeLeft();
    }

    boolean tryEnd() throws ReflectiveOperationException {
        boolean mustWait =
                !isOverdue()
                        && (!closing.haveClosed()
                                || moreLeaversMayFollow
                                || succession.isUnderWay()
                                || couldGoToALeaver());
        if (mustWait) {
            return false;
        }
        boolean awaitSlots = slotsDue.hasTimeLeft();
        interruptions.removeIf(interruption -> interruption.tryResume(awaitSlots));
        if (interruptions.isEmpty()) {
            succession.end();
        }
        return interruptions.isEmpty();
    }

    void abandon() {
        succession.end();
        interruptions.forEach(Scheduling.Interruption::abandon);
    }

    private boolean couldGoToALeaver() {
        return List.copyOf(connected).stream()
                .filter(this::isLeaver)
                .anyMatch(leaver -> !succession.tryToPartWith(leaver));
    }
}
