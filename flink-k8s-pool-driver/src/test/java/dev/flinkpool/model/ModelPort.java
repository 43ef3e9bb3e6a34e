package dev.flinkpool.model;

import dev.flinkpool.config.NodePool;
import dev.flinkpool.config.WorkloadKind;
import dev.flinkpool.engine.ClusterPort;
import dev.flinkpool.engine.Reply;
import dev.flinkpool.model.ApiServer.Cascade;
import dev.flinkpool.plan.PodView;
import dev.flinkpool.plan.Protection;
import dev.flinkpool.plan.WorkloadView;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Predicate;

/** The driver's calls, with the preconditions that {@link ClusterPort} promises. */
public final class ModelPort implements ClusterPort {
    /** What makes a write harmless. A test takes one away to show that it is needed. */
    public enum Safeguard {
        PARKED_COST,
        POD_UID,
        POD_EPOCH,
        CLAIM,
        /** Without it, a Deployment that has been lowered takes new workers. */
        CLOSING,
        /** Without it, a workload that has taken in orphans is lowered by one too many. */
        ORPHAN_COUNT
    }

    private static final long RELEASE_GRACE = 1000;

    final ControlPlane plane;
    private final ApiServer api;
    private final WorkloadKind kind;
    private final Network network;
    private Set<String> lastClosed = Set.of();
    private final Set<Safeguard> without;

    /** The pods as the driver's watch last showed them, by UID. */
    final Map<String, Pod> seenPods = new HashMap<>();

    public ModelPort(ControlPlane plane, Network network, Set<Safeguard> without) {
        this.plane = plane;
        this.api = plane.api;
        this.kind = plane.kind;
        this.network = network;
        this.without = without;
    }

    public static String nameOf(NodePool pool, String spec) {
        return pool.name() + "-" + shortForm(spec) + "-" + pool.revision().substring(0, 3);
    }

    @Override
    public String workloadName(NodePool pool, String spec, Set<String> closed) {
        lastClosed = closed;
        String name = nameOf(pool, spec);
        while (closed.contains(name)) {
            name += "+";
        }
        return name;
    }

    /** Where its driver puts new workers. */
    public String currentName(NodePool pool, String spec) {
        return workloadName(pool, spec, lastClosed);
    }

    /** Whether it is one of that template's names. */
    public static boolean isNameOf(String workload, NodePool pool, String spec) {
        return workload.replace("+", "").equals(nameOf(pool, spec));
    }

    @Override
    public CompletableFuture<Reply<WorkloadView>> secure(WorkloadView seen) {
        throw new AssertionError("No Deployment of the model adopts a ReplicaSet.");
    }

    @Override
    public CompletableFuture<Reply<Boolean>> remove(PodView pod) {
        return network.write(
                () -> "remove " + pod.name(),
                () ->
                        find(pod) == null
                                ? stale()
                                : Reply.done(api.deletePod(pod.name(), 0, Actor.DRIVER)));
    }

    @Override
    public CompletableFuture<Reply<WorkloadView>> create(
            NodePool pool,
            String spec,
            Set<String> closed,
            int replicas,
            String claim,
            String lineage) {
        Workload workload = new Workload();
        workload.kind = kind;
        workload.name = workloadName(pool, spec, closed);
        workload.workload = workload.name;
        workload.pool = pool.name();
        workload.revision = pool.revision();
        workload.spec = spec;
        workload.replicas = replicas;
        workload.claim = claim;
        workload.lineage = kind == WorkloadKind.DEPLOYMENT ? lineage : null;
        workload.parkedCost = without.contains(Safeguard.PARKED_COST) ? 0 : -1000;
        return network.write(
                () -> "create " + workload.name + " with " + replicas,
                () ->
                        api.workloads.get(workload.name) == null
                                ? Reply.done(api.workloads.add(workload).view())
                                : stale());
    }

    @Override
    public CompletableFuture<Reply<WorkloadView>> claim(WorkloadView seen, String claim) {
        return patch(
                "claim",
                seen,
                latest -> holdsClaim(latest, seen),
                next -> {
                    next.claim = claim;
                    next.paused |= kind == WorkloadKind.DEPLOYMENT && seen.observedGeneration() > 0;
                    next.annotated();
                });
    }

    @Override
    public CompletableFuture<Reply<WorkloadView>> scale(WorkloadView seen, int wanted) {
        boolean miscounts =
                without.contains(Safeguard.ORPHAN_COUNT)
                        && api.adoptedAt.containsKey(seen.uid())
                        && wanted < seen.replicas();
        int replicas = miscounts ? Math.max(0, wanted - 1) : wanted;
        return patch(
                "scale to " + replicas,
                seen,
                latest -> holdsClaim(latest, seen) && latest.generation == seen.generation(),
                next -> {
                    next.closed |=
                            kind == WorkloadKind.DEPLOYMENT
                                    && replicas < seen.replicas()
                                    && !without.contains(Safeguard.CLOSING);
                    next.setReplicas(replicas, Actor.DRIVER);
                    next.paused = kind == WorkloadKind.DEPLOYMENT;
                });
    }

    @Override
    public CompletableFuture<Reply<Boolean>> retire(WorkloadView seen) {
        Cascade cascade = kind == WorkloadKind.DEPLOYMENT ? Cascade.FOREGROUND : Cascade.BACKGROUND;
        return network.write(
                () -> "retire " + seen.name(),
                () -> {
                    Workload latest = api.workloads.get(seen.name(), seen.uid());
                    if (latest == null || latest.version != seen.version()) {
                        return stale();
                    }
                    api.deleteWorkload(latest, cascade, Actor.DRIVER);
                    return Reply.done(true);
                });
    }

    @Override
    public CompletableFuture<Reply<String>> nudge(WorkloadView seen) {
        return network.write(
                () -> "nudge " + seen.name(),
                () -> {
                    Workload latest = api.workloads.get(seen.name(), seen.uid());
                    if (latest == null || !holdsClaim(latest, seen)) {
                        return stale();
                    }
                    // A Deployment copies its annotations to its ReplicaSet.
                    api.workloads
                            .where(workload -> workload.workload.equals(seen.name()))
                            .forEach(touched -> api.workloads.update(touched, Workload::annotated));
                    return Reply.done(latest.refusal == null ? "" : latest.refusal);
                });
    }

    @Override
    public CompletableFuture<Reply<Long>> readPodVersion() {
        return network.read(() -> "read the pods' version", () -> Reply.done(api.version()));
    }

    @Override
    public CompletableFuture<Reply<Boolean>> admit(
            PodView pod, long epoch, Optional<Protection> protection, Set<String> avoidNodes) {
        return patch(
                "admit",
                pod,
                latest -> latest.gated,
                next -> {
                    next.gated = false;
                    next.deletionCost = 0;
                    next.leader = epoch;
                    next.protection = protection;
                    next.avoidedNodes = avoidNodes;
                });
    }

    @Override
    public CompletableFuture<Reply<Boolean>> mark(
            PodView pod, long epoch, Optional<Protection> protection) {
        Pod seen = seenPods.get(pod.uid());
        if (seen != null && seen.leader == epoch && seen.protection.equals(protection)) {
            return CompletableFuture.completedFuture(Reply.done(true));
        }
        if (api.conditions.marksRefused) {
            return network.write(() -> "mark", () -> Reply.failed(Reply.Kind.REFUSED, "403"));
        }
        return patch(
                "mark",
                pod,
                latest -> obeys(latest, epoch),
                next -> {
                    next.leader = epoch;
                    next.protection = protection;
                });
    }

    @Override
    public CompletableFuture<Reply<Boolean>> delete(PodView pod, long epoch) {
        return network.write(
                () -> "delete " + pod.name() + " (" + pod.uid() + ")",
                () -> {
                    Pod latest = find(pod);
                    if (latest == null || !obeys(latest, epoch)) {
                        return stale();
                    }
                    return Reply.done(api.deletePod(pod.name(), RELEASE_GRACE, Actor.DRIVER));
                });
    }

    @Override
    public CompletableFuture<Reply<Boolean>> discardClaim(PodView pod) {
        return network.write(
                () -> "delete the claim of " + pod.name(),
                () -> {
                    api.disks.delete(pod.name());
                    return Reply.done(api.disks.discarded.add(pod.name()));
                });
    }

    private CompletableFuture<Reply<WorkloadView>> patch(
            String verb, WorkloadView seen, Predicate<Workload> test, Consumer<Workload> change) {
        return network.write(
                () -> verb + " " + seen.name(),
                () -> {
                    Workload latest = api.workloads.get(seen.name(), seen.uid());
                    return latest != null && test.test(latest)
                            ? Reply.done(api.workloads.update(latest, change).view())
                            : stale();
                });
    }

    private CompletableFuture<Reply<Boolean>> patch(
            String verb, PodView pod, Predicate<Pod> test, Consumer<Pod> change) {
        return network.write(
                () -> verb + " " + pod.name() + " (" + pod.uid() + ")",
                () -> {
                    Pod latest = find(pod);
                    return latest != null && test.test(latest)
                            ? Reply.done(api.pods.update(latest, change) != null)
                            : stale();
                });
    }

    private Pod find(PodView pod) {
        return without.contains(Safeguard.POD_UID)
                ? api.pods.get(pod.name())
                : api.pods.get(pod.name(), pod.uid());
    }

    private boolean obeys(Pod pod, long epoch) {
        return pod.leader <= epoch || without.contains(Safeguard.POD_EPOCH);
    }

    private boolean holdsClaim(Workload latest, WorkloadView seen) {
        return latest.claim.equals(seen.claim()) || without.contains(Safeguard.CLAIM);
    }

    private static String shortForm(String spec) {
        return spec.length() == 1 ? spec : Integer.toHexString(spec.hashCode());
    }

    private static <T> Reply<T> stale() {
        return Reply.failed(Reply.Kind.STALE, "409 Conflict");
    }
}
