package dev.flinkpool.kube;

import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.HasMetadata;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.OwnerReference;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.OwnerReferenceBuilder;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.apps.ReplicaSet;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.KubernetesClientException;
import org.apache.flink.kubernetes.utils.KubernetesUtils;

/**
 * A Deployment adopts any ReplicaSet that it selects and that has no controller, and scales it to
 * zero. So ours names the JobManager's ReplicaSet as its controller. That one goes with the cluster
 * and acts only on pods, whereas the JobManager's Deployment would disown what it does not select.
 */
final class AdoptionGuard {
    private static final String KIND = "ReplicaSet";

    private final KubeApi api;
    private final OwnerReference cluster;

    AdoptionGuard(KubeApi api, OwnerReference cluster) {
        this.api = api;
        this.cluster = cluster;
    }

    static boolean guards(HasMetadata workload) {
        return Metadata.owners(workload)
                .anyMatch(
                        owner ->
                                Objects.equals(owner.getController(), true)
                                        && KIND.equals(owner.getKind()));
    }

    /**
     * Makes a write with the owners that a ReplicaSet should have. It blocks. Empty, with no write,
     * if there is no guard.
     */
    <T> Optional<T> withOwners(Function<List<OwnerReference>, T> write) {
        Optional<OwnerReference> guard = find();
        if (guard.isEmpty()) {
            return Optional.empty();
        }
        try {
            return Optional.of(write.apply(List.of(cluster, guard.get())));
        } catch (KubernetesClientException e) {
            if (!KubeApi.describe(e).contains("cannot set blockOwnerDeletion")) {
                throw e;
            }
            // Such a server wants a right for that, which a Role of an earlier release lacks.
            guard.get().setBlockOwnerDeletion(false);
            return Optional.of(write.apply(List.of(cluster, guard.get())));
        }
    }

    private Optional<OwnerReference> find() {
        return Pages.all(
                        api.client()
                                .apps()
                                .replicaSets()
                                .withLabels(
                                        KubernetesUtils.getJobManagerSelectors(cluster.getName())))
                .stream()
                .filter(
                        set ->
                                Metadata.owners(set)
                                        .anyMatch(owner -> cluster.getUid().equals(owner.getUid())))
                .filter(set -> !set.isMarkedForDeletion())
                .max(
                        Comparator.comparing(
                                (ReplicaSet set) -> set.getMetadata().getCreationTimestamp()))
                .map(
                        set ->
                                new OwnerReferenceBuilder()
                                        .withApiVersion("apps/v1")
                                        .withKind(KIND)
                                        .withName(set.getMetadata().getName())
                                        .withUid(set.getMetadata().getUid())
                                        .withController(true)
                                        .withBlockOwnerDeletion(true)
                                        .build());
    }
}
