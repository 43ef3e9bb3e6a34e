package dev.flinkpool.engine;

import static java.util.stream.Collectors.toSet;

import dev.flinkpool.config.NodePool;
import dev.flinkpool.config.WorkloadKind;
import dev.flinkpool.plan.Claim;
import dev.flinkpool.plan.Fence;
import dev.flinkpool.plan.Notice;
import dev.flinkpool.plan.PodView;
import dev.flinkpool.plan.Reason;
import dev.flinkpool.plan.ScaleInput;
import dev.flinkpool.plan.ScalePlan;
import dev.flinkpool.plan.ScalePlanner;
import dev.flinkpool.plan.WorkloadView;
import java.time.Duration;
import java.time.Instant;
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
    /** Someone who scales a workload twice in this time is taken for a controller. */
    private static final Duration FIGHT = Duration.ofMinutes(10);

    private final Context context;
    private final ScalePlanner planner;
    private final String name;
    private final LongSupplier serials;
    private final Set<String> admitting = new HashSet<>();
    private Set<String> filling = Set.of();
    private long lastAdmission;
    private @Nullable Integer knownReplicas;
    private Instant scaledByOthersAt = Instant.MIN;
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
        knownReplicas = null;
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
                () ->
                        context.cluster.create(
                                pool, spec, context.closedWorkloads(), replicas, token, lineage),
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
        if (workload.kind() == WorkloadKind.DEPLOYMENT) {
            noteDepartures(pods);
        }
        if (workload.deleting() || workload.uid().equals(retiredUid)) {
            return Optional.empty();
        }
        if (workload.adoptable()) {
            secure(workload);
        }
        if (!workload.claim().equals(claim)) {
            fence = null;
            String token = Claim.token(context.epoch, serials.getAsLong());
            write("claim", () -> context.cluster.claim(workload, token), claimed -> claim = token);
            return Optional.empty();
        }
        watchForOutsiders(workload);
        // A Deployment's generation also counts annotation changes.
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
                                .waiting(workload.closed() ? 0 : waiting)
                                .surplusHasLasted(context.surpluses.hasLasted(name, context.now()))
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
                    reply.value().ifPresent(written -> knownReplicas = written.replicas());
                    reply.value().ifPresentOrElse(onSuccess, this::distrust);
                });
    }

    /** Apart from the other writes, so that a refusal keeps no TaskManager from starting. */
    private void secure(WorkloadView workload) {
        context.calls.start(
                "secure " + name,
                "keep Deployments from adopting workload " + name,
                () -> context.cluster.secure(workload),
                reply -> reply.value().ifPresent(context.view::workloadWritten));
    }

    private void watchForOutsiders(WorkloadView workload) {
        if (isBusy() || knownReplicas == null || knownReplicas == workload.replicas()) {
            return;
        }
        knownReplicas = workload.replicas();
        boolean again = scaledByOthersAt.isAfter(context.now().minus(FIGHT));
        scaledByOthersAt = context.now();
        if (again && context.contested.add(name)) {
            context.observer.notice(
                    Notice.of(
                            Reason.WORKLOAD_CONTESTED,
                            String.format(
                                    "Something else keeps scaling workload %s, now to %d, so new TaskManagers go to another. To find it, see the managedFields of that workload, and the namespace's HorizontalPodAutoscalers.",
                                    name, workload.replicas())));
        }
    }

    /** With no fence to say so, only a later birth proves that its ReplicaSet has seen one. */
    private void noteDepartures(List<PodView> pods) {
        Set<String> latest =
                pods.stream().filter(PodView::fillsAReplica).map(PodView::uid).collect(toSet());
        filling.stream().filter(uid -> !latest.contains(uid)).forEach(this::noteChangeOf);
        filling = latest;
    }

    private void noteChangeOf(String podUid) {
        PodView pod = context.view.pod(podUid);
        lastAdmission =
                Math.max(lastAdmission, pod == null ? context.view.podVersion() : pod.version());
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
            String uid = uids.next();
            PodView pod = context.view.pod(uid);
            if (pod == null || !pod.isParked()) {
                noteChangeOf(uid);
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
