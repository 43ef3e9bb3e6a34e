package dev.flinkpool.engine;

import dev.flinkpool.config.NodePool;
import dev.flinkpool.config.WorkloadKind;
import dev.flinkpool.plan.Claim;
import dev.flinkpool.plan.Fence;
import dev.flinkpool.plan.PodView;
import dev.flinkpool.plan.ScaleInput;
import dev.flinkpool.plan.ScalePlan;
import dev.flinkpool.plan.ScalePlanner;
import dev.flinkpool.plan.WorkloadView;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Writes to one workload. It admits and scales only while it holds the workload's claim and a fence
 * that is newer than every change that could have made the controller delete pods.
 */
final class WorkloadKeeper {
    private final Context context;
    private final ScalePlanner planner;
    private final String name;
    private final LongSupplier serials;
    private final Set<String> admitting = new HashSet<>();
    private long lastAdmission;
    private @Nullable String claim;
    private @Nullable Fence fence;
    private long trustedGeneration;
    private String retiredUid = "";

    WorkloadKeeper(Context context, ScalePlanner planner, String name, LongSupplier serials) {
        this.context = context;
        this.planner = planner;
        this.name = name;
        this.serials = serials;
    }

    /** Forgets the claim, so that the next step is a new one and then a new fence. */
    void distrust() {
        claim = null;
        fence = null;
    }

    boolean isBusy() {
        return context.calls.isInFlight(name);
    }

    /**
     * @param orphans pods that the new workload will adopt, and would kill if it had fewer replicas
     */
    void create(NodePool pool, String spec, int wanted, List<PodView> orphans) {
        boolean deployment = context.settings.workload() == WorkloadKind.DEPLOYMENT;
        boolean blank = orphans.isEmpty() && !deployment;
        int highest = orphans.stream().mapToInt(PodView::ordinal).max().orElse(-1);
        int replicas = blank ? wanted : Math.max(orphans.size(), highest + 1);
        String token = Claim.token(context.epoch, serials.getAsLong());
        // With another template, a Deployment would roll the pods of the ReplicaSet that it adopts.
        String lineage =
                orphans.stream()
                        .filter(pod -> context.roster.withPod(pod.uid()) != null)
                        .filter(pod -> !pod.isTerminating())
                        .map(PodView::lineage)
                        .findFirst()
                        .orElse(token);
        write(
                "create",
                () -> context.cluster.create(pool, spec, replicas, token, lineage),
                created -> {
                    claim = token;
                    fence = blank ? Fence.NONE : null;
                    trustedGeneration = created.generation();
                });
    }

    /** Plans for the workload, or returns nothing after a step towards a claim and a fence. */
    Optional<ScalePlan> plan(
            WorkloadView workload,
            List<PodView> pods,
            int waiting,
            int reserve,
            Set<Integer> kept) {
        settleAdmissions();
        if (workload.deleting() || workload.uid().equals(retiredUid)) {
            return Optional.empty();
        }
        if (!workload.claim().equals(claim)) {
            fence = null;
            String token = Claim.token(context.epoch, serials.getAsLong());
            write("claim", () -> context.cluster.claim(workload, token), claimed -> claim = token);
            return Optional.empty();
        }
        // We never lower a Deployment, and its generation also counts annotation changes.
        boolean changedByOthers =
                workload.kind() != WorkloadKind.DEPLOYMENT
                        && workload.generation() > trustedGeneration
                        && !isBusy();
        if (changedByOthers) {
            fence = null;
        }
        if (fence == null) {
            readFence(workload);
            return Optional.empty();
        }
        return Optional.of(
                planner.plan(
                        ScaleInput.builder()
                                .workload(workload)
                                .fence(fence)
                                .pods(ownPods(workload, pods))
                                .admitting(admitting)
                                .doomed(context.roster.doomed())
                                .lastAdmission(lastAdmission)
                                .waiting(waiting)
                                .reserve(reserve)
                                .kept(kept)
                                .build()));
    }

    void admitting(PodView pod) {
        admitting.add(pod.uid());
    }

    void scale(WorkloadView workload, int replicas) {
        write(
                "scale",
                () -> {
                    if (replicas < workload.replicas()) {
                        fence = null;
                    }
                    return context.cluster.scale(workload, replicas);
                },
                scaled -> trustedGeneration = scaled.generation());
    }

    void retire(WorkloadView workload) {
        context.calls.start(
                name,
                "delete workload " + name,
                () -> {
                    distrust();
                    retiredUid = workload.uid();
                    return context.cluster.retire(workload);
                },
                reply -> retiredUid = reply.value().isPresent() ? retiredUid : "");
    }

    /** A write that did not plainly succeed may yet land. Only a new claim rules that out. */
    private void write(
            String verb,
            Supplier<CompletableFuture<Reply<WorkloadView>>> call,
            Consumer<WorkloadView> onSuccess) {
        context.calls.start(
                name,
                verb + " workload " + name,
                call,
                reply -> {
                    reply.value().ifPresent(context.view::workloadWritten);
                    reply.value().ifPresentOrElse(onSuccess, this::distrust);
                });
    }

    private void readFence(WorkloadView workload) {
        if (!planner.controllerCaughtUp(workload)) {
            return;
        }
        context.calls.start(
                name,
                "list the pods of workload " + name,
                context.cluster::readPodVersion,
                reply ->
                        reply.value()
                                .ifPresent(
                                        version -> {
                                            fence = Fence.at(version, workload.replicas());
                                            trustedGeneration = workload.generation();
                                        }));
    }

    private void settleAdmissions() {
        for (Iterator<String> uids = admitting.iterator(); uids.hasNext(); ) {
            PodView pod = context.view.pod(uids.next());
            if (pod == null || !pod.isParked()) {
                long version = pod == null ? context.view.podVersion() : pod.version();
                lastAdmission = Math.max(lastAdmission, version);
                uids.remove();
            }
        }
    }

    /** A parked pod of an earlier workload of this name is no spare replica of this one. */
    private List<PodView> ownPods(WorkloadView workload, List<PodView> pods) {
        List<PodView> own = new ArrayList<>();
        for (PodView pod : pods) {
            if (pod.lineage().equals(workload.lineage())
                    || !pod.isParked()
                    || admitting.contains(pod.uid())) {
                own.add(pod);
            }
        }
        return own;
    }
}
