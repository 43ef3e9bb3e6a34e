package dev.flinkpool.engine;

import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;

import dev.flinkpool.plan.Blockage;
import dev.flinkpool.plan.Exit;
import dev.flinkpool.plan.ExitPlanner;
import dev.flinkpool.plan.Notice;
import dev.flinkpool.plan.Reason;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Gives each worker that Flink has the role that {@link ExitPlanner} decides. */
final class Departures {
    private final Context context;

    Departures(Context context) {
        this.context = context;
    }

    void update() {
        List<Worker> granted =
                context.roster.select(worker -> worker.isGranted() && !worker.isStopping());
        Map<Worker, Blockage> blockages = blockagesByLeaver();
        Map<String, Long> counts =
                granted.stream()
                        .collect(groupingBy(worker -> worker.assignment().workload, counting()));
        granted.forEach(
                worker -> worker.seeOthers(blockages.get(worker), isAboveGap(worker, counts)));
        ExitPlanner<Worker> plan =
                new ExitPlanner<>(
                        granted,
                        context::usage,
                        context.settings,
                        context.pools,
                        context.view.nodes(),
                        context.now());
        for (Worker worker : granted) {
            Exit exit = plan.exits().get(worker);
            if (exit != null) {
                worker.become(new Role.Leaving(exit));
            } else if (worker.exit() != null) {
                worker.become(new Role.Granted());
                worker.reports.clear();
            }
            String whyItStays = plan.deferred().get(worker);
            if (whyItStays != null) {
                context.roster.announce(worker, Notice.of(Reason.MOVE_DEFERRED, whyItStays));
            } else {
                worker.reports.problemSolved();
            }
        }
    }

    private Map<Worker, Blockage> blockagesByLeaver() {
        Map<Worker, Blockage> blockages = new HashMap<>();
        for (Worker standby : context.roster.select(worker -> worker.leaver() != null)) {
            Optional.ofNullable(standby.startHistory.blockage)
                    .ifPresent(blockage -> blockages.put(standby.leaver(), blockage));
        }
        return blockages;
    }

    /** The move costs a restart, so it begins only where the gap refuses every eviction. */
    private boolean isAboveGap(Worker worker, Map<String, Long> counts) {
        String workload = worker.assignment().workload;
        if (worker.pod().ordinal() < counts.getOrDefault(workload, 0L)
                || context.settings.reserve() > 0) {
            return false;
        }
        Exit exit = worker.exit();
        return (exit != null && exit.cause() == Exit.Cause.ABOVE_GAP)
                || (context.view.isUndrainable(workload)
                        && context.surpluses.hasLasted(workload, context.now()));
    }
}
