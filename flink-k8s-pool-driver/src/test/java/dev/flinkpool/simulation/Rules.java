package dev.flinkpool.simulation;

import dev.flinkpool.model.ModelPort.Safeguard;
import dev.flinkpool.plan.HandoverPlanner;
import dev.flinkpool.plan.Planners;
import dev.flinkpool.plan.ScalePlanner;
import dev.flinkpool.plan.StartPlanner;
import java.time.Duration;
import java.util.Set;
import java.util.function.BiFunction;

/** The rules that a run uses: the real ones, or all but one. */
record Rules(
        ScalePlanner scale,
        BiFunction<Duration, Duration, StartPlanner> start,
        HandoverPlanner handover,
        Set<Safeguard> without,
        boolean reserves) {
    static final Rules ALL = with(new ScalePlanner());

    static Rules with(ScalePlanner planner) {
        return new Rules(planner, StartPlanner::new, new HandoverPlanner(), Set.of(), true);
    }

    static Rules with(BiFunction<Duration, Duration, StartPlanner> planner) {
        return new Rules(ALL.scale, planner, ALL.handover, Set.of(), true);
    }

    static Rules with(HandoverPlanner planner) {
        return new Rules(ALL.scale, ALL.start, planner, Set.of(), true);
    }

    static Rules without(Safeguard safeguard) {
        return new Rules(ALL.scale, ALL.start, ALL.handover, Set.of(safeguard), true);
    }

    static Rules withoutReservations() {
        return new Rules(ALL.scale, ALL.start, ALL.handover, Set.of(), false);
    }

    Planners planners(Duration startTimeout, Duration spillOverTimeout) {
        return Planners.of(scale, start.apply(startTimeout, spillOverTimeout), handover);
    }
}
