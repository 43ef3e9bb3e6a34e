package dev.flinkpool.flink;

import static java.util.stream.Collectors.toList;

import dev.flinkpool.config.WorkloadKind;
import dev.flinkpool.kube.FormatFilter;
import dev.flinkpool.kube.Metadata;
import dev.flinkpool.kube.Pages;
import dev.flinkpool.kube.StatusMap;
import dev.flinkpool.kube.WorkloadType;
import dev.flinkpool.plan.Reason;
import dev.flinkpool.pod.Marks;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Predicate;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.kubernetes.configuration.KubernetesConfigOptions;
import org.apache.flink.kubernetes.kubeclient.FlinkKubeClientFactory;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.HasMetadata;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Pod;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.KubernetesClient;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.KubernetesClientException;
import org.apache.flink.kubernetes.utils.Constants;
import org.apache.flink.kubernetes.utils.KubernetesUtils;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Deletes a cluster's workloads and their pods, once the driver has been turned off. */
final class Leftovers {
    private static final Logger LOG = LoggerFactory.getLogger(Leftovers.class);

    /** A pod on a dead node never goes, and must not keep the job down. */
    private static final Duration PATIENCE = Duration.ofSeconds(30);

    private static final Duration POLL = Duration.ofMillis(250);

    /** Cuts the hook's hold short. Zero would remove the pod's object before its process. */
    private static final long GRACE_SECONDS = 1;

    private Leftovers() {}

    static void remove(Configuration configuration) {
        String clusterId = configuration.get(KubernetesConfigOptions.CLUSTER_ID);
        try (KubernetesClient client =
                FlinkKubeClientFactory.getInstance()
                        .createFabric8ioKubernetesClient(configuration)) {
            // Not every right may be left, and the pods should stop even so.
            List<KubernetesClientException> refusals = new ArrayList<>();
            List<Runnable> deletions = new ArrayList<>();
            Set<String> foreign = new HashSet<>();
            for (String kind : kindsOf(pods(client, clusterId))) {
                deletions.add(() -> deleteWorkloads(client, kind, clusterId, foreign));
            }
            deletions.add(() -> client.configMaps().withName(StatusMap.nameOf(clusterId)).delete());
            deletions.add(
                    () ->
                            client.configMaps()
                                    .withLabel(Constants.LABEL_APP_KEY, clusterId)
                                    .withLabel(Marks.AGENT_LABEL)
                                    .resources()
                                    .forEach(map -> map.delete()));
            for (Runnable deletion : deletions) {
                try {
                    deletion.run();
                } catch (KubernetesClientException e) {
                    refusals.add(e);
                }
            }
            // A workload that stays replaces its pods with parked ones, which do no harm.
            deletePods(
                    client,
                    clusterId,
                    pod ->
                            !foreign.contains(Metadata.label(pod, Marks.WORKLOAD_LABEL))
                                    && (refusals.isEmpty()
                                            || pod.getSpec().getSchedulingGates().isEmpty()));
            if (!refusals.isEmpty()) {
                throw refusals.get(0);
            }
        }
    }

    /** Only the kinds in use are asked for: the Role may know no other. */
    private static Set<String> kindsOf(List<Pod> pods) {
        Set<String> kinds = new TreeSet<>();
        for (Pod pod : pods) {
            String workload = pod.getMetadata().getLabels().get(Marks.WORKLOAD_LABEL);
            pod.getMetadata().getOwnerReferences().stream()
                    .filter(owner -> Boolean.TRUE.equals(owner.getController()))
                    .forEach(
                            owner ->
                                    kinds.add(
                                            owner.getName().equals(workload)
                                                    ? owner.getKind()
                                                    : "Deployment"));
        }
        return kinds;
    }

    /** Those of an unknown format stay, and their names are added to {@code foreign}. */
    private static void deleteWorkloads(
            KubernetesClient client, String kind, String clusterId, Set<String> foreign) {
        Class<? extends HasMetadata> type =
                WorkloadType.of(WorkloadKind.valueOf(kind.toUpperCase(Locale.ROOT))).model();
        // One by one, since deletecollection is a right of its own.
        for (HasMetadata workload :
                client.resources(type)
                        .withLabel(Constants.LABEL_APP_KEY, clusterId)
                        .withLabel(Marks.WORKLOAD_LABEL)
                        .list()
                        .getItems()) {
            Optional<String> objection = FormatFilter.objection(workload);
            if (objection.isPresent()) {
                LOG.warn("[{}] {}", Reason.UNKNOWN_FORMAT, objection.get());
                foreign.add(workload.getMetadata().getName());
            } else {
                client.resource(workload).delete();
            }
        }
    }

    private static void deletePods(
            KubernetesClient client, String clusterId, Predicate<Pod> doomed) {
        Instant deadline = Instant.now().plus(PATIENCE);
        Set<String> deleted = new HashSet<>();
        while (true) {
            List<Pod> left = pods(client, clusterId).stream().filter(doomed).collect(toList());
            if (left.isEmpty()) {
                return;
            }
            if (Instant.now().isAfter(deadline) || Thread.currentThread().isInterrupted()) {
                LOG.warn(
                        "{} old pods, such as {}, are still terminating. Flink starts without waiting for them.",
                        left.size(),
                        left.get(0).getMetadata().getName());
                return;
            }
            for (Pod pod : left) {
                if (deleted.add(pod.getMetadata().getUid())) {
                    client.resource(pod).withGracePeriod(GRACE_SECONDS).delete();
                }
            }
            LockSupport.parkNanos(POLL.toNanos());
        }
    }

    private static List<Pod> pods(KubernetesClient client, String clusterId) {
        return Pages.all(
                client.pods()
                        .withLabels(KubernetesUtils.getTaskManagerSelectors(clusterId))
                        .withLabel(Marks.WORKLOAD_LABEL));
    }
}
