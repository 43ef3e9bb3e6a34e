package dev.flinkpool.kube;

import dev.flinkpool.config.WorkloadKind;
import dev.flinkpool.plan.WorkloadView;
import dev.flinkpool.pod.Marks;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.HasMetadata;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.ObjectMeta;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.ObjectMetaBuilder;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.apps.Deployment;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.apps.DeploymentStatus;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.apps.ReplicaSet;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.apps.ReplicaSetStatus;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.apps.StatefulSet;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.apps.StatefulSetStatus;
import org.jspecify.annotations.Nullable;

/** What differs between the workload kinds in the API. */
public abstract class WorkloadType<T extends HasMetadata> {
    private final WorkloadKind kind;
    private final Class<T> model;

    private WorkloadType(WorkloadKind kind, Class<T> model) {
        this.kind = kind;
        this.model = model;
    }

    public static WorkloadType<?> of(WorkloadKind kind) {
        switch (kind) {
            case REPLICASET:
                return new ReplicaSets();
            case STATEFULSET:
                return new StatefulSets();
            case DEPLOYMENT:
                return new Deployments();
            default:
                throw new IllegalArgumentException("Flink's own driver has no workloads.");
        }
    }

    public final WorkloadKind kind() {
        return kind;
    }

    public final Class<T> model() {
        return model;
    }

    /** Its name in paths and RBAC rules. */
    public final String plural() {
        return kind.name().toLowerCase(Locale.ROOT) + "s";
    }

    public final WorkloadView view(HasMetadata workload) {
        ObjectMeta metadata = workload.getMetadata();
        WorkloadView.Builder view =
                WorkloadView.builder()
                        .kind(kind)
                        .uid(metadata.getUid())
                        .lineage(metadata.getUid())
                        .name(metadata.getName())
                        .pool(Metadata.label(workload, Marks.POOL_LABEL))
                        .revision(Metadata.annotation(workload, Marks.REVISION_ANNOTATION))
                        .spec(Metadata.annotation(workload, Marks.SPEC_ANNOTATION))
                        .claim(Metadata.annotation(workload, Marks.LEADER_ANNOTATION))
                        .version(Metadata.version(workload))
                        .generation(metadata.getGeneration())
                        .closed(Metadata.annotations(workload).containsKey(Marks.CLOSED_ANNOTATION))
                        .adoptable(
                                kind == WorkloadKind.REPLICASET && !AdoptionGuard.guards(workload))
                        .deleting(metadata.getDeletionTimestamp() != null);
        return withState(view, model.cast(workload)).build();
    }

    /** An object that carries only the name, for a patch. */
    final T named(String name) {
        T workload = blank();
        workload.setMetadata(new ObjectMetaBuilder().withName(name).build());
        return workload;
    }

    abstract T blank();

    abstract void setReplicas(T workload, int replicas);

    /** Most kinds need none: their pods carry the workload's UID. */
    void setLineage(T workload, String lineage) {}

    abstract WorkloadView.Builder withState(WorkloadView.Builder view, T workload);

    private static long orZero(@Nullable Long generation) {
        return generation == null ? 0 : generation;
    }

    private static boolean isRefusal(String type, String status) {
        return "ReplicaFailure".equals(type) && "True".equals(status);
    }

    private static final class ReplicaSets extends WorkloadType<ReplicaSet> {
        ReplicaSets() {
            super(WorkloadKind.REPLICASET, ReplicaSet.class);
        }

        @Override
        ReplicaSet blank() {
            return new ReplicaSet();
        }

        @Override
        void setReplicas(ReplicaSet workload, int replicas) {
            workload.getSpec().setReplicas(replicas);
        }

        @Override
        WorkloadView.Builder withState(WorkloadView.Builder view, ReplicaSet workload) {
            ReplicaSetStatus status =
                    Objects.requireNonNullElseGet(workload.getStatus(), ReplicaSetStatus::new);
            Metadata.each(status.getConditions())
                    .filter(condition -> isRefusal(condition.getType(), condition.getStatus()))
                    .forEach(condition -> view.refusal(condition.getMessage()));
            return view.replicas(workload.getSpec().getReplicas())
                    .observedGeneration(orZero(status.getObservedGeneration()));
        }
    }

    private static final class StatefulSets extends WorkloadType<StatefulSet> {
        StatefulSets() {
            super(WorkloadKind.STATEFULSET, StatefulSet.class);
        }

        @Override
        StatefulSet blank() {
            return new StatefulSet();
        }

        @Override
        void setReplicas(StatefulSet workload, int replicas) {
            workload.getSpec().setReplicas(replicas);
        }

        @Override
        WorkloadView.Builder withState(WorkloadView.Builder view, StatefulSet workload) {
            StatefulSetStatus status =
                    Objects.requireNonNullElseGet(workload.getStatus(), StatefulSetStatus::new);
            return view.replicas(workload.getSpec().getReplicas())
                    .observedGeneration(orZero(status.getObservedGeneration()));
        }
    }

    private static final class Deployments extends WorkloadType<Deployment> {
        Deployments() {
            super(WorkloadKind.DEPLOYMENT, Deployment.class);
        }

        @Override
        Deployment blank() {
            return new Deployment();
        }

        @Override
        void setReplicas(Deployment workload, int replicas) {
            workload.getSpec().setReplicas(replicas);
        }

        @Override
        void setLineage(Deployment workload, String lineage) {
            ObjectMeta pod = workload.getSpec().getTemplate().getMetadata();
            pod.getAnnotations().put(Marks.LINEAGE_ANNOTATION, lineage);
        }

        @Override
        WorkloadView.Builder withState(WorkloadView.Builder view, Deployment workload) {
            ObjectMeta pod = workload.getSpec().getTemplate().getMetadata();
            Map<String, String> marks = Objects.requireNonNullElse(pod.getAnnotations(), Map.of());
            view.lineage(marks.getOrDefault(Marks.LINEAGE_ANNOTATION, ""));
            DeploymentStatus status =
                    Objects.requireNonNullElseGet(workload.getStatus(), DeploymentStatus::new);
            Metadata.each(status.getConditions())
                    .filter(condition -> isRefusal(condition.getType(), condition.getStatus()))
                    .forEach(condition -> view.refusal(condition.getMessage()));
            return view.replicas(workload.getSpec().getReplicas())
                    .observedGeneration(orZero(status.getObservedGeneration()));
        }
    }
}
