package dev.flinkpool.engine;

import dev.flinkpool.plan.Activity;
import dev.flinkpool.plan.Exit;
import dev.flinkpool.plan.LeaverView;
import dev.flinkpool.plan.PodId;
import dev.flinkpool.plan.Readiness;
import dev.flinkpool.plan.Successor;
import java.util.Map;
import java.util.Set;

/** A pod that gives way to a successor in a {@link Handover}. */
interface Leaver {
    PodId id();

    Exit exit();

    Set<String> jobs();

    Successor successor();

    /** Takes in how its jobs' moves stand. Only one that still works is asked. */
    default LeaverView view(Map<String, Activity> activities, Readiness readiness) {
        throw new IllegalStateException(id().name() + " has gone.");
    }
}
