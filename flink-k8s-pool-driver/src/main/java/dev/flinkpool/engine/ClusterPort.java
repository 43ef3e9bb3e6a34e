package dev.flinkpool.engine;

import dev.flinkpool.config.NodePool;
import dev.flinkpool.plan.PodView;
import dev.flinkpool.plan.Protection;
import dev.flinkpool.plan.WorkloadView;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/**
 * What the engine may ask of Kubernetes. No call blocks. Every future completes normally, on the
 * engine's thread. Every write is conditional, so that it is harmless when it lands late.
 */
public interface ClusterPort {
    /**
     * The first of the template's names that is not closed. They are the same in every JobManager
     * of this cluster.
     */
    String workloadName(NodePool pool, String spec, Set<String> closed);

    /**
     * Fails if the name is taken, or if the cluster is being deleted.
     *
     * @param lineage for a Deployment; see {@link WorkloadView#lineage()}
     */
    CompletableFuture<Reply<WorkloadView>> create(
            NodePool pool,
            String spec,
            Set<String> closed,
            int replicas,
            String claim,
            String lineage);

    /** Replaces the claim, if the UID and the claim are still as seen. */
    CompletableFuture<Reply<WorkloadView>> claim(WorkloadView seen, String claim);

    /** Gives a ReplicaSet a controller that keeps Deployments from adopting it. */
    CompletableFuture<Reply<WorkloadView>> secure(WorkloadView seen);

    /**
     * Sets replicas, if the UID, the claim and the generation are still as seen. A Deployment that
     * is lowered is closed by the same write.
     */
    CompletableFuture<Reply<WorkloadView>> scale(WorkloadView seen, int replicas);

    /** Deletes the workload, if its UID and resource version are still as seen. */
    CompletableFuture<Reply<Boolean>> retire(WorkloadView seen);

    /** Makes a backed-off controller try again. Returns its last complaint, or an empty string. */
    CompletableFuture<Reply<String>> nudge(WorkloadView seen);

    /** The pods' present resource version, from a consistent read. */
    CompletableFuture<Reply<Long>> readPodVersion();

    /** Opens the gate and stamps the pod, if it has this UID and is still parked. */
    CompletableFuture<Reply<Boolean>> admit(
            PodView pod, long epoch, Optional<Protection> protection, Set<String> avoidNodes);

    /** Stamps the pod and writes its eviction annotations. Makes no call if they are right. */
    CompletableFuture<Reply<Boolean>> mark(
            PodView pod, long epoch, Optional<Protection> protection);

    /** Deletes the pod with the user's grace, if it has this UID and no later epoch's stamp. */
    CompletableFuture<Reply<Boolean>> delete(PodView pod, long epoch);

    /** Removes the pod with this UID, which is being deleted, without waiting for its kubelet. */
    CompletableFuture<Reply<Boolean>> remove(PodView pod);

    /**
     * The weights of the pod's preferred node terms that its node meets, as far as that is known.
     */
    default int affinityOf(PodView pod) {
        return 0;
    }

    /** Deletes the pod's own volume claim, if this cluster made it. */
    CompletableFuture<Reply<Boolean>> discardClaim(PodView pod);
}
