package dev.flinkpool.simulation;

import dev.flinkpool.model.ModelPort.Safeguard;
import dev.flinkpool.plan.ScalePlanner;
import java.util.Set;

/** The scaling protocol that a run uses: the real one, or one that lacks a rule. */
record Rules(ScalePlanner planner, Set<Safeguard> without) {
    static final Rules ALL = with(new ScalePlanner());

    static Rules with(ScalePlanner planner) {
        return new Rules(planner, Set.of());
    }

    static Rules without(Safeguard safeguard) {
        return new Rules(new ScalePlanner(), Set.of(safeguard));
    }
}
