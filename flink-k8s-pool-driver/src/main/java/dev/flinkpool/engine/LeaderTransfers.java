package dev.flinkpool.engine;

import dev.flinkpool.plan.HandoverPhase;
import dev.flinkpool.plan.Outcome;
import dev.flinkpool.plan.PodId;
import dev.flinkpool.plan.Verdict;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.kubernetes.pool.LeaderTransfer;

/**
 * What one leader leaves to the next: its own handover, and the TaskManagers that are still held.
 */
final class LeaderTransfers {
    private LeaderTransfers() {}

    static LeaderTransfer of(Handover own, List<Handover> unfinished) {
        Handover.Cutover cutover = own.cutover();
        LeaderTransfer transfer =
                new LeaderTransfer(
                        own.id,
                        cutover.verdict.outcome().name(),
                        cutover.verdict.detail(),
                        cutover.took,
                        cutover.at);
        transfer.jobs.addAll(own.jobs());
        own.taskManagers()
                .forEach(leaver -> transfer.gone.put(leaver.id().uid(), leaver.id().name()));
        unfinished.stream()
                .flatMap(handover -> handover.taskManagers().stream())
                .filter(leaver -> leaver.exit().isForced())
                .forEach(leaver -> leaveHeld(leaver, transfer));
        return transfer;
    }

    static void reopen(LeaderTransfer transfer, Handovers handovers) {
        List<Leaver> gone = new ArrayList<>(List.of(new FormerLeaver(PodId.JOB_MANAGER, transfer)));
        transfer.gone.forEach(
                (uid, name) -> gone.add(new FormerLeaver(PodId.of(name, uid), transfer)));
        handovers
                .open(transfer.id, gone)
                .cut(
                        HandoverPhase.RESUMING,
                        Verdict.of(Outcome.valueOf(transfer.outcome), transfer.detail),
                        transfer.cutAt);
    }

    private static void leaveHeld(TaskManagerLeaver leaver, LeaderTransfer transfer) {
        transfer.held.put(leaver.id().uid(), leaver.exit().since());
        Worker standby = leaver.standby();
        // The next leader would not know that a pending one avoids nodes, and so never make it
        // again.
        if (standby != null
                && standby.hasPod()
                && !standby.isGranted()
                && (standby.pod().node() != null || standby.workerPod().avoidedNodes.isEmpty())) {
            transfer.standbys.put(leaver.id().uid(), standby.pod().uid());
        }
    }
}
