package dev.flinkpool.kube;

import dev.flinkpool.config.WorkloadKind;
import dev.flinkpool.plan.WorkloadView;
import dev.flinkpool.pod.Marks;
import dev.flinkpool.pod.ModelJson;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import org.apache.flink.kubernetes.shaded.com.fasterxml.jackson.databind.JsonNode;
import org.apache.flink.kubernetes.shaded.com.fasterxml.jackson.databind.node.ObjectNode;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.HasMetadata;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.ObjectMeta;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.apps.Deployment;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.apps.ReplicaSet;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.apps.StatefulSet;

/** A workload kind in the API. The kinds share no Java type, but the same paths in JSON. */
public final class WorkloadType {
    private static final Map<WorkloadKind, Class<? extends HasMetadata>> MODELS =
            Map.of(
                    WorkloadKind.REPLICASET,
                    ReplicaSet.class,
                    WorkloadKind.STATEFULSET,
                    StatefulSet.class,
                    WorkloadKind.DEPLOYMENT,
                    Deployment.class);
    private static final String TEMPLATE_ANNOTATIONS = "/spec/template/metadata/annotations";

    private final WorkloadKind kind;

    private WorkloadType(WorkloadKind kind) {
        this.kind = kind;
    }

    public static WorkloadType of(WorkloadKind kind) {
        return new WorkloadType(kind);
    }

    public WorkloadKind kind() {
        return kind;
    }

    public Class<? extends HasMetadata> model() {
        return Objects.requireNonNull(MODELS.get(kind), "Flink's own driver has no workloads.");
    }

    /** Its name in paths and RBAC rules. */
    public String plural() {
        return kind.name().toLowerCase(Locale.ROOT) + "s";
    }

    public WorkloadView view(HasMetadata workload) {
        ObjectMeta metadata = workload.getMetadata();
        JsonNode json = ModelJson.tree(workload);
        WorkloadView.Builder view =
                WorkloadView.builder()
                        .kind(kind)
                        .uid(metadata.getUid())
                        .lineage(
                                kind == WorkloadKind.DEPLOYMENT
                                        ? json.at(TEMPLATE_ANNOTATIONS)
                                                .path(Marks.LINEAGE_ANNOTATION)
                                                .asText()
                                        : metadata.getUid())
                        .name(metadata.getName())
                        .pool(Metadata.label(workload, Marks.POOL_LABEL))
                        .revision(Metadata.annotation(workload, Marks.REVISION_ANNOTATION))
                        .spec(Metadata.annotation(workload, Marks.SPEC_ANNOTATION))
                        .claim(Metadata.annotation(workload, Marks.LEADER_ANNOTATION))
                        .version(Metadata.version(workload))
                        .generation(metadata.getGeneration())
                        .replicas(json.at("/spec/replicas").asInt())
                        .observedGeneration(json.at("/status/observedGeneration").asLong())
                        .closed(Metadata.annotations(workload).containsKey(Marks.CLOSED_ANNOTATION))
                        .adoptable(
                                kind == WorkloadKind.REPLICASET && !AdoptionGuard.guards(workload))
                        .deleting(workload.isMarkedForDeletion());
        for (JsonNode condition : json.at("/status/conditions")) {
            if (condition.path("type").asText().equals("ReplicaFailure")
                    && condition.path("status").asText().equals("True")) {
                view.refusal(condition.path("message").asText());
            }
        }
        return view.build();
    }

    /** An object that carries only the name, for a patch. */
    HasMetadata named(String name) {
        return ModelJson.model(ModelJson.tree(Map.of("metadata", Map.of("name", name))), model());
    }

    /** Only a Deployment needs the lineage: the others' pods carry the workload's UID. */
    HasMetadata toCreate(HasMetadata template, int replicas, String lineage) {
        JsonNode json = ModelJson.tree(template);
        ((ObjectNode) json.get("spec")).put("replicas", replicas);
        if (kind == WorkloadKind.DEPLOYMENT) {
            ((ObjectNode) json.at(TEMPLATE_ANNOTATIONS)).put(Marks.LINEAGE_ANNOTATION, lineage);
        }
        return ModelJson.model(json, model());
    }
}
