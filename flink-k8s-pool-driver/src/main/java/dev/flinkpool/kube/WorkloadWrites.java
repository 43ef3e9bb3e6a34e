package dev.flinkpool.kube;

import dev.flinkpool.config.WorkloadKind;
import dev.flinkpool.engine.Reply;
import dev.flinkpool.plan.WorkloadView;
import dev.flinkpool.pod.JsonPatch;
import dev.flinkpool.pod.Marks;
import dev.flinkpool.pod.ModelJson;
import java.net.HttpURLConnection;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.apache.flink.kubernetes.shaded.com.fasterxml.jackson.databind.node.BooleanNode;
import org.apache.flink.kubernetes.shaded.com.fasterxml.jackson.databind.node.IntNode;
import org.apache.flink.kubernetes.shaded.com.fasterxml.jackson.databind.node.JsonNodeFactory;
import org.apache.flink.kubernetes.shaded.com.fasterxml.jackson.databind.node.LongNode;
import org.apache.flink.kubernetes.shaded.com.fasterxml.jackson.databind.node.ObjectNode;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.DeleteOptions;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.HasMetadata;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.OwnerReference;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Pod;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.apps.Deployment;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.KubernetesClientException;

/** The blocking calls about workloads. {@link ClusterPort} states the condition of each. */
final class WorkloadWrites {
    private final KubeApi api;
    private final WorkloadType type;
    private final OwnerReference owner;
    private final AdoptionGuard guard;

    WorkloadWrites(KubeApi api, WorkloadType type, OwnerReference owner) {
        this.api = api;
        this.type = type;
        this.owner = owner;
        this.guard = new AdoptionGuard(api, owner);
    }

    WorkloadView create(HasMetadata template, int replicas, String claim, String lineage) {
        // A new dependant would hold up the foreground deletion of the cluster.
        Deployment cluster = api.client().apps().deployments().withName(owner.getName()).get();
        if (cluster == null
                || !owner.getUid().equals(cluster.getMetadata().getUid())
                || cluster.getMetadata().getDeletionTimestamp() != null) {
            throw KubeApi.stale("The cluster is being deleted.");
        }
        HasMetadata workload = type.toCreate(template, replicas, lineage);
        workload.getMetadata().getAnnotations().put(Marks.LEADER_ANNOTATION, claim);
        Function<List<OwnerReference>, WorkloadView> create =
                owners -> {
                    workload.getMetadata().setOwnerReferences(owners);
                    return type.view(api.client().resource(workload).create());
                };
        Optional<WorkloadView> guarded =
                type.kind() == WorkloadKind.REPLICASET
                        ? guard.withOwners(create)
                        : Optional.empty();
        return guarded.orElseGet(() -> create.apply(workload.getMetadata().getOwnerReferences()));
    }

    /** It also takes the ReplicaSet back from a Deployment that has adopted it. */
    WorkloadView secure(WorkloadView seen) {
        return guard.withOwners(
                        owners ->
                                patch(
                                        seen,
                                        JsonPatch.forUid(seen.uid())
                                                .set(
                                                        "/metadata/ownerReferences",
                                                        ModelJson.tree(owners))))
                .orElseThrow(() -> KubeApi.stale("The JobManager's Deployment has no ReplicaSet."));
    }

    WorkloadView claim(WorkloadView seen, String claim) {
        JsonPatch patch = whileClaimed(seen).setAnnotation(Marks.LEADER_ANNOTATION, claim);
        // Paused before its controller has seen it, a Deployment would never get a ReplicaSet.
        if (type.kind() == WorkloadKind.DEPLOYMENT && seen.observedGeneration() > 0) {
            pause(patch);
        }
        return patch(seen, patch);
    }

    WorkloadView scale(WorkloadView seen, int replicas) {
        JsonPatch patch =
                whileClaimed(seen)
                        .test("/metadata/generation", LongNode.valueOf(seen.generation()))
                        .set("/spec/replicas", IntNode.valueOf(replicas));
        if (type.kind() == WorkloadKind.DEPLOYMENT) {
            // Its ReplicaSet exists by now.
            pause(patch);
            if (replicas < seen.replicas()) {
                patch.setAnnotation(Marks.CLOSED_ANNOTATION, "true");
            }
        }
        return patch(seen, patch);
    }

    /**
     * Paused, a Deployment cannot roll, whoever edits its template. All that maxUnavailable then
     * decides is whether parked pods make it Available=False, so the two are only written together.
     */
    private static void pause(JsonPatch patch) {
        ObjectNode strategy = JsonNodeFactory.instance.objectNode().put("type", "RollingUpdate");
        strategy.putObject("rollingUpdate").put("maxUnavailable", "100%");
        patch.set("/spec/paused", BooleanNode.TRUE).set("/spec/strategy", strategy);
    }

    boolean retire(WorkloadView seen) {
        DeleteOptions options = new DeleteOptions();
        // A Deployment's name must stay taken while its ReplicaSet can still make pods.
        options.setPropagationPolicy(
                type.kind() == WorkloadKind.DEPLOYMENT ? "Foreground" : "Background");
        String collection =
                "apis/apps/v1/namespaces/" + api.client().getNamespace() + "/" + type.plural();
        api.delete(collection, seen.name(), seen.uid(), seen.version(), options);
        return true;
    }

    String nudge(WorkloadView seen) {
        JsonPatch touch =
                whileClaimed(seen).setAnnotation(Marks.NUDGE_ANNOTATION, Instant.now().toString());
        HasMetadata workload = api.patch(type.named(seen.name()), touch.toString());
        if (workload instanceof Deployment) {
            return dryRunComplaint((Deployment) workload);
        }
        return type.kind() == WorkloadKind.STATEFULSET ? lastComplaint(seen) : "";
    }

    /**
     * A StatefulSet reports a refusal only as an event, and the right to read those is optional.
     */
    private String lastComplaint(WorkloadView seen) {
        try {
            return Pages.all(
                            api.client()
                                    .v1()
                                    .events()
                                    .withFields(
                                            Map.of(
                                                    "involvedObject.uid",
                                                    seen.uid(),
                                                    "reason",
                                                    "FailedCreate")))
                    .stream()
                    .max(Comparator.comparingLong(Metadata::version))
                    .map(event -> event.getMessage())
                    .orElse("");
        } catch (KubernetesClientException e) {
            if (e.getCode() == HttpURLConnection.HTTP_FORBIDDEN) {
                return "";
            }
            throw e;
        }
    }

    /**
     * A paused Deployment does not pass on its ReplicaSet's refusal, and the operator's Role can
     * read neither that nor its events. It can ask what the server would say to such a pod.
     */
    private String dryRunComplaint(Deployment deployment) {
        Pod pod = new Pod();
        pod.setMetadata(deployment.getSpec().getTemplate().getMetadata());
        pod.getMetadata().setGenerateName(deployment.getMetadata().getName() + "-");
        pod.setSpec(deployment.getSpec().getTemplate().getSpec());
        try {
            api.client().resource(pod).dryRun().create();
            return "";
        } catch (KubernetesClientException e) {
            String complaint = KubeApi.describe(e);
            boolean aboutOurRights = complaint.contains("cannot create resource");
            return KubeApi.kindOf(e) == Reply.Kind.REFUSED && !aboutOurRights ? complaint : "";
        }
    }

    private static JsonPatch whileClaimed(WorkloadView seen) {
        return JsonPatch.forUid(seen.uid()).testAnnotation(Marks.LEADER_ANNOTATION, seen.claim());
    }

    private WorkloadView patch(WorkloadView seen, JsonPatch patch) {
        return type.view(api.patch(type.named(seen.name()), patch.toString()));
    }
}
