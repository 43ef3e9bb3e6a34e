package dev.flinkpool.simulation;

import static org.junit.jupiter.params.provider.Arguments.argumentSet;

import dev.flinkpool.config.WorkloadKind;
import dev.flinkpool.model.ModelPort.Safeguard;
import dev.flinkpool.plan.PodView;
import dev.flinkpool.plan.ScaleInput;
import dev.flinkpool.plan.ScalePlanner;
import dev.flinkpool.plan.WorkloadView;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Takes each scaling rule away in turn, and searches for a seed that then loses a busy pod. */
class ScalingRulesTest {
    static Stream<Arguments> rules() {
        WorkloadKind replicaSet = WorkloadKind.REPLICASET;
        WorkloadKind statefulSet = WorkloadKind.STATEFULSET;
        return Stream.of(
                argumentSet(
                        "parked pods have a low deletion cost",
                        replicaSet,
                        Rules.without(Safeguard.PARKED_COST)),
                argumentSet(
                        "a pod is written to by UID",
                        statefulSet,
                        Rules.without(Safeguard.POD_UID)),
                argumentSet(
                        "a pod stamped by a later leader is left alone",
                        replicaSet,
                        Rules.without(Safeguard.POD_EPOCH)),
                argumentSet(
                        "a write to a workload tests for the claim",
                        statefulSet,
                        Rules.without(Safeguard.CLAIM)),
                argumentSet(
                        "lower only while no request waits",
                        replicaSet,
                        Rules.with(new LowersWhileRequestsWait())),
                argumentSet(
                        "lower a StatefulSet by trailing pods only",
                        statefulSet,
                        Rules.with(new LowersByAnyOrdinal())),
                argumentSet(
                        "lower only after the controller saw the admissions",
                        replicaSet,
                        Rules.with(new TrustsTheControllersView())),
                argumentSet(
                        "wait for the observed generation",
                        replicaSet,
                        Rules.with(new DoesNotWait())),
                argumentSet(
                        "purge parked pods after lowering",
                        replicaSet,
                        Rules.with(new PurgesOnlyOnAdoption())),
                argumentSet(
                        "purge parked pods on adoption",
                        replicaSet,
                        Rules.with(new TrustsAdoptedPods())),
                argumentSet(
                        "never lower for a missing pod",
                        replicaSet,
                        Rules.with(new LowersForMissingPods())),
                argumentSet(
                        "a Deployment that has been lowered takes no new worker",
                        WorkloadKind.DEPLOYMENT,
                        Rules.without(Safeguard.CLOSING)));
    }

    @ParameterizedTest
    @MethodSource("rules")
    void aBusyPodIsLostWithoutTheRule(WorkloadKind kind, Rules lacking) {
        Simulation.assertSomeSeedFails(
                lacking,
                world -> world.plane.kind == kind,
                text -> text.startsWith(World.BUSY_POD_LOST));
    }

    @Test
    void orphansExcuseALossOnlyWhileTheControllerCatchesUp() {
        Simulation.assertSomeSeedFails(
                Rules.without(Safeguard.ORPHAN_COUNT),
                world -> world.plane.kind == WorkloadKind.REPLICASET,
                text -> text.endsWith(World.AMONG_ORPHANS));
    }

    private static final class LowersWhileRequestsWait extends ScalePlanner {
        @Override
        protected boolean mayLower(ScaleInput in) {
            return true;
        }
    }

    private static final class LowersByAnyOrdinal extends ScalePlanner {
        @Override
        protected int trailingParked(List<PodView> usable, int replicas) {
            return usable.size();
        }
    }

    private static final class TrustsTheControllersView extends ScalePlanner {
        @Override
        protected boolean controllerSawAdmissions(List<PodView> usable, ScaleInput in) {
            return true;
        }
    }

    private static final class DoesNotWait extends ScalePlanner {
        @Override
        public boolean controllerCaughtUp(WorkloadView workload) {
            return true;
        }
    }

    /** Only the pods of a JobManager's first list have no known version before their birth. */
    private static final class PurgesOnlyOnAdoption extends ScalePlanner {
        @Override
        protected boolean isSpent(PodView pod, ScaleInput in) {
            return pod.bornAfter() == 0 && super.isSpent(pod, in);
        }
    }

    private static final class TrustsAdoptedPods extends ScalePlanner {
        @Override
        protected boolean isSpent(PodView pod, ScaleInput in) {
            return pod.bornAfter() > 0 && super.isSpent(pod, in);
        }
    }

    private static final class LowersForMissingPods extends ScalePlanner {
        @Override
        protected int surplus(List<PodView> usable, int needed, ScaleInput in) {
            return in.workload().replicas() - needed;
        }
    }
}
