package dev.flinkpool.engine;

import dev.flinkpool.plan.Exit;
import dev.flinkpool.plan.ExitPlanner;
import dev.flinkpool.plan.Notice;
import dev.flinkpool.plan.Reason;
import java.util.List;

/** Gives each worker that Flink has the role that {@link ExitPlanner} decides. */
final class Departures {
    private final Context context;

    Departures(Context context) {
        this.context = context;
    }

    void update() {
        List<Worker> granted =
                context.roster.select(worker -> worker.isGranted() && !worker.isStopping());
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
}
