package dev.flinkpool.cli.check;

import dev.flinkpool.cli.input.Blueprint;
import dev.flinkpool.config.PoolSettings;
import dev.flinkpool.kube.KubeApi;
import dev.flinkpool.plan.Blockage;
import dev.flinkpool.plan.Protection;
import dev.flinkpool.plan.Usage;
import dev.flinkpool.pod.EvictionMarks;
import dev.flinkpool.pod.Marks;
import java.net.HttpURLConnection;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.HasMetadata;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.OwnerReferenceBuilder;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Pod;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.PodBuilder;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.PodTemplateSpec;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.apps.StatefulSet;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.KubernetesClient;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.KubernetesClientException;

/**
 * Has the API server judge a workload and its pod, so that each admission rule answers for itself.
 */
final class DryRun {
    private static final String POD = "pod";
    private static final int UNPROCESSABLE = 422;

    private final KubernetesClient client;
    private final HasMetadata workload;
    private final String pool;
    private Pod pod;

    DryRun(KubernetesClient client, HasMetadata workload) {
        this.client = client;
        this.workload = workload;
        this.pool = workload.getMetadata().getLabels().getOrDefault(Marks.POOL_LABEL, "");
        this.pod = asItsControllerMakesIt(workload);
    }

    String pool() {
        return pool;
    }

    /** With what admission has added, once {@link #ofPod} has passed. */
    Pod pod() {
        return pod;
    }

    Finding ofWorkload() {
        String subject = "The " + workload.getKind() + " of pool '" + pool + "' ";
        workload.getMetadata().setOwnerReferences(List.of());
        return refusal(() -> client.resource(workload).dryRun().create())
                .map(why -> Finding.fail("workload", subject + "is refused: " + why))
                .orElse(Finding.ok("workload", subject + "passes a dry run."));
    }

    /**
     * @param running whether the cluster's pods are in the quotas' use already
     */
    Finding ofPod(PoolSettings settings, boolean running) {
        String subject = "The pod of pool '" + pool + "' ";
        Pod parked = pod;
        Optional<String> refusal = refusal(() -> pod = client.resource(parked).dryRun().create());
        if (refusal.isEmpty()) {
            return refusal(() -> client.resource(admitted(parked, settings)).dryRun().create())
                    .map(
                            why ->
                                    Finding.warn(
                                                    POD,
                                                    subject
                                                            + "is refused with the annotations that the driver adds later: "
                                                            + why)
                                            .cheapIf("that rule lets a pod be annotated"))
                    .orElse(Finding.ok(POD, subject + "passes a dry run."));
        }
        String why = refusal.get();
        if (why.contains("does not support dry run") || why.contains("status unknown for quota")) {
            return Finding.untested(POD, why);
        }
        if (!running || !why.contains("exceeded quota")) {
            return Finding.fail(POD, subject + "is refused: " + why);
        }
        return settings.reserve() > 0
                ? Finding.ok(POD, "The quota is full, so a standby comes from the reserve.")
                : Finding.warn(POD, "One more pod of pool '" + pool + "' is refused: " + why)
                        .costlyAs(Blockage.Cause.QUOTA.explanation());
    }

    private static Optional<String> refusal(Runnable dryRun) {
        try {
            dryRun.run();
            return Optional.empty();
        } catch (KubernetesClientException e) {
            String words = KubeApi.describe(e);
            // A webhook or a policy refuses with 403, as RBAC does when the user lacks the right.
            boolean byPolicy =
                    e.getCode() == HttpURLConnection.HTTP_FORBIDDEN
                            ? !words.contains("cannot create resource")
                            : words.contains("webhook");
            if (byPolicy
                    || e.getCode() == UNPROCESSABLE
                    || e.getCode() == HttpURLConnection.HTTP_BAD_REQUEST) {
                return Optional.of(words);
            }
            throw e;
        }
    }

    private static Pod asItsControllerMakesIt(HasMetadata workload) {
        PodTemplateSpec template = Blueprint.podOf(workload);
        String name = workload.getMetadata().getName() + "-0";
        PodBuilder pod =
                new PodBuilder().withMetadata(template.getMetadata()).withSpec(template.getSpec());
        pod.editMetadata()
                .withName(name)
                .withNamespace(workload.getMetadata().getNamespace())
                // Some policies refuse a bare pod.
                .withOwnerReferences(
                        new OwnerReferenceBuilder()
                                .withApiVersion("apps/v1")
                                .withKind(
                                        workload instanceof StatefulSet
                                                ? "StatefulSet"
                                                : "ReplicaSet")
                                .withName(workload.getMetadata().getName())
                                .withUid(Blueprint.SAMPLE_UID)
                                .withController(true)
                                .build())
                .endMetadata();
        if (workload instanceof StatefulSet) {
            for (PersistentVolumeClaim claim :
                    ((StatefulSet) workload).getSpec().getVolumeClaimTemplates()) {
                String volume = claim.getMetadata().getName();
                pod.editSpec()
                        .addNewVolume()
                        .withName(volume)
                        .withNewPersistentVolumeClaim(volume + "-" + name, false)
                        .endVolume()
                        .endSpec();
            }
        }
        return pod.build();
    }

    private static Pod admitted(Pod parked, PoolSettings settings) {
        Pod pod = new PodBuilder(parked).build();
        pod.getSpec().getSchedulingGates().removeIf(gate -> Marks.GATE.equals(gate.getName()));
        Protection.of(
                        settings.evictionPolicy(),
                        Usage.slotless(Usage.Kind.STARTING),
                        Map.of(),
                        Duration.ZERO)
                .ifPresent(
                        protection ->
                                EvictionMarks.changes(pod, protection)
                                        .forEach(
                                                (key, value) ->
                                                        pod.getMetadata()
                                                                .getAnnotations()
                                                                .compute(
                                                                        key,
                                                                        (same, old) ->
                                                                                value.orElse(
                                                                                        null))));
        return pod;
    }
}
