package dev.flinkpool.plan;

import static java.util.stream.Collectors.toCollection;
import static java.util.stream.Collectors.toSet;

import dev.flinkpool.config.WorkloadKind;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * Lowers replicas only by parked pods that the controller has already seen, so that its victims are
 * always parked. Each rule is a method, so that a test can take it away and watch pods get lost.
 */
public class ScalePlanner {
    private static final Comparator<PodView> OLDEST_FIRST =
            Comparator.comparingInt(PodView::ordinal)
                    .thenComparingLong(PodView::bornAfter)
                    .thenComparing(PodView::name);

    public ScalePlan plan(ScaleInput in) {
        List<PodView> usable = new ArrayList<>();
        List<PodView> discard = new ArrayList<>();
        for (PodView pod : in.pods()) {
            if (isUnclaimed(pod, in) && isAlive(pod, in)) {
                (isSpent(pod, in) ? discard : usable).add(pod);
            }
        }
        usable.sort(OLDEST_FIRST);
        List<PodView> admit = new ArrayList<>(usable);
        admit.removeIf(pod -> !in.kept().contains(pod.ordinal()));
        usable.removeAll(admit);
        admit.addAll(usable.subList(0, Math.min(in.waiting(), usable.size())));

        int replicas = in.workload().replicas();
        int needed = isStateful(in) ? ordinalsNeeded(in) : podsNeeded(in);
        int surplus = surplus(usable, needed, in);
        if (needed > replicas) {
            replicas = needed;
        } else if (surplus > 0 && mayLower(in)) {
            if (isStateful(in)) {
                replicas -= Math.min(surplus, trailingParked(usable, replicas));
            } else if (controllerSawAdmissions(usable, in)) {
                replicas -= Math.min(surplus, replicas - needed);
            } else if (mayProbe(in)) {
                // Its replacement will prove that the controller has seen every admission.
                discard.add(usable.get(0));
            }
        }
        return ScalePlan.of(admit, discard, replicas);
    }

    /** Whether the controller has acted on the workload's latest replica count. */
    public boolean controllerCaughtUp(WorkloadView workload) {
        return workload.observedGeneration() >= workload.generation();
    }

    /** A parked pod from before the fence may be a victim already: never count or admit it. */
    protected boolean isSpent(PodView pod, ScaleInput in) {
        boolean exposed = !isStateful(in) || pod.ordinal() >= in.fence().replicas();
        return exposed && pod.bornAfter() < in.fence().podVersion();
    }

    /** Counts only parked pods that were seen. A missing pod may be one that is seen late. */
    protected int surplus(List<PodView> usable, int needed, ScaleInput in) {
        return usable.size() - in.reserve();
    }

    /** Lowering closes a Deployment, so it waits for a request that may be about to come. */
    protected boolean mayLower(ScaleInput in) {
        WorkloadView workload = in.workload();
        return in.waiting() == 0
                && (workload.kind() != WorkloadKind.DEPLOYMENT
                        || ((workload.closed() || in.surplusHasLasted())
                                && countsAsItsReplicaSetDoes(in)));
    }

    /**
     * A Deployment's parked pods may come from a count that is out of date, so they prove no
     * surplus.
     */
    private static boolean countsAsItsReplicaSetDoes(ScaleInput in) {
        return in.pods().stream()
                .noneMatch(pod -> pod.fillsAReplica() && in.doomed().contains(pod.uid()));
    }

    /**
     * A ReplicaSet's controller deletes nothing until it has seen the pods that it created, and it
     * sees events in order. So a pod born after an admission proves that it will see the admission.
     */
    protected boolean controllerSawAdmissions(List<PodView> usable, ScaleInput in) {
        return in.admitting().isEmpty()
                && usable.stream().anyMatch(pod -> pod.bornAfter() >= in.lastAdmission());
    }

    /** A StatefulSet's controller deletes the highest ordinals, whatever runs there. */
    protected int trailingParked(List<PodView> usable, int replicas) {
        Set<Integer> parked = usable.stream().map(PodView::ordinal).collect(toSet());
        int count = 0;
        while (parked.contains(replicas - 1 - count)) {
            count++;
        }
        return count;
    }

    private static boolean mayProbe(ScaleInput in) {
        long alive = in.pods().stream().filter(pod -> isAlive(pod, in)).count();
        boolean noneOnItsWay = alive >= in.workload().replicas() || in.workload().refusal() != null;
        return in.admitting().isEmpty() && noneOnItsWay;
    }

    private static int podsNeeded(ScaleInput in) {
        long inUse =
                in.pods().stream().filter(pod -> !isUnclaimed(pod, in) && isAlive(pod, in)).count();
        return (int) inUse + in.waiting() + in.reserve();
    }

    /** A pod holds its ordinal until it is gone, which on a dead node is never. */
    private static int ordinalsNeeded(ScaleInput in) {
        Set<Integer> occupied =
                in.pods().stream()
                        .filter(pod -> !isUnclaimed(pod, in))
                        .map(PodView::ordinal)
                        .collect(toCollection(HashSet::new));
        occupied.addAll(in.kept());
        int needed = 0;
        for (int toFind = in.waiting() + in.reserve(); toFind > 0; needed++) {
            if (!occupied.contains(needed)) {
                toFind--;
            }
        }
        for (PodView pod : in.pods()) {
            if (!isUnclaimed(pod, in) && isAlive(pod, in)) {
                needed = Math.max(needed, pod.ordinal() + 1);
            }
        }
        return in.kept().stream().mapToInt(ordinal -> ordinal + 1).reduce(needed, Math::max);
    }

    private static boolean isUnclaimed(PodView pod, ScaleInput in) {
        return pod.isParked() && !in.admitting().contains(pod.uid());
    }

    private static boolean isAlive(PodView pod, ScaleInput in) {
        return !pod.isTerminating() && !in.doomed().contains(pod.uid());
    }

    private static boolean isStateful(ScaleInput in) {
        return in.workload().kind() == WorkloadKind.STATEFULSET;
    }
}
