package dev.flinkpool.kube;

import static java.util.stream.Collectors.toList;
import static java.util.stream.Collectors.toSet;

import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.ListOptions;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Pod;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.PodList;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.apps.Deployment;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.KubernetesClient;
import org.apache.flink.kubernetes.utils.Constants;
import org.apache.flink.kubernetes.utils.KubernetesUtils;
import org.jspecify.annotations.Nullable;

/**
 * One list of the cluster's JobManager pods, with their Deployment, as seen from inside one of
 * them.
 */
public final class JobManagerPods {
    private static final String TEMPLATE_LABEL = "pod-template-hash";

    private final List<Pod> all;
    private final List<Pod> own;
    private final String version;
    private final @Nullable Deployment deployment;

    /**
     * @param ownAddress a pod's host name may be set by the user, or be its node's
     */
    public JobManagerPods(
            @Nullable Deployment deployment,
            List<Pod> listed,
            String version,
            @Nullable String ownAddress) {
        this.deployment = deployment;
        this.version = version;
        all = listed.stream().filter(pod -> !hasEnded(pod)).collect(toList());
        List<Pod> matching =
                all.stream()
                        .filter(
                                pod ->
                                        ownAddress != null
                                                && ownAddress.equals(pod.getStatus().getPodIP()))
                        .collect(toList());
        // The kubelet may not have reported the address yet.
        own = matching.isEmpty() ? all : matching;
    }

    /**
     * It blocks.
     *
     * @param notOlderThan lets the API server answer from its cache. If null, it may read all of
     *     the namespace's pods from etcd
     */
    public static JobManagerPods read(
            KubernetesClient client, String clusterId, @Nullable String notOlderThan) {
        return list(
                client,
                clusterId,
                notOlderThan,
                client.apps().deployments().withName(clusterId).get());
    }

    /** As above, for a caller that asks nothing about the Deployment. */
    public static JobManagerPods list(
            KubernetesClient client, String clusterId, @Nullable String notOlderThan) {
        return list(client, clusterId, notOlderThan, null);
    }

    private static JobManagerPods list(
            KubernetesClient client,
            String clusterId,
            @Nullable String notOlderThan,
            @Nullable Deployment deployment) {
        ListOptions options = new ListOptions();
        options.setResourceVersion(notOlderThan);
        PodList pods =
                client.pods()
                        .withLabels(KubernetesUtils.getJobManagerSelectors(clusterId))
                        .list(options);
        return new JobManagerPods(
                deployment,
                pods.getItems(),
                pods.getMetadata().getResourceVersion(),
                System.getenv(Constants.ENV_FLINK_POD_IP_ADDRESS));
    }

    public String version() {
        return version;
    }

    /** Whether no JobManager is to follow, as in a deletion or the operator's upgrade. */
    public boolean clusterIsEnding() {
        return isEnding(deployment);
    }

    static boolean isEnding(@Nullable Deployment jobManagers) {
        return jobManagers == null
                || jobManagers.isMarkedForDeletion()
                || Integer.valueOf(0).equals(jobManagers.getSpec().getReplicas());
    }

    List<Pod> all() {
        return all;
    }

    boolean mayBeOwn(Pod pod) {
        return own.contains(pod);
    }

    /** Empty if the kubelet stops it with no deletion. */
    public Optional<Pod> ownIfDeleted() {
        return own.stream().filter(Pod::isMarkedForDeletion).findFirst();
    }

    /** Pods on the host's network may share an address. */
    public boolean ownIsDeleted() {
        return !own.isEmpty() && own.stream().allMatch(Pod::isMarkedForDeletion);
    }

    /** Empty if its own pod cannot be told from one on another node. */
    public Optional<String> ownNode() {
        Set<String> nodes =
                own.stream()
                        .map(pod -> pod.getSpec().getNodeName())
                        .filter(Objects::nonNull)
                        .collect(toSet());
        return nodes.stream().findAny().filter(node -> nodes.size() == 1);
    }

    /** Empty if its own pod cannot be told from another. */
    String ownName() {
        return own.size() == 1 ? own.get(0).getMetadata().getName() : "";
    }

    boolean hasLeft(String name) {
        return all.stream()
                .noneMatch(
                        pod ->
                                !pod.isMarkedForDeletion()
                                        && pod.getMetadata().getName().equals(name));
    }

    public boolean successorSharesItsNode() {
        return ownIfDeleted()
                .map(old -> old.getSpec().getNodeName())
                .filter(
                        node ->
                                all.stream()
                                        .anyMatch(
                                                pod ->
                                                        !pod.isMarkedForDeletion()
                                                                && node.equals(
                                                                        pod.getSpec()
                                                                                .getNodeName())))
                .isPresent();
    }

    public boolean sidecarIsStopping() {
        return ownIfDeleted().filter(PodViews::sidecarIsStopping).isPresent();
    }

    /** Whether a pod that is not being deleted has this address. */
    public boolean stays(String address) {
        return all.stream()
                .anyMatch(
                        pod ->
                                !pod.isMarkedForDeletion()
                                        && address.equals(pod.getStatus().getPodIP()));
    }

    /** As under a quota that the leaver's own pod counts against. */
    public boolean successorIsRefused() {
        return all.stream().allMatch(Pod::isMarkedForDeletion)
                && Optional.ofNullable(deployment).map(Deployment::getStatus).stream()
                        .flatMap(status -> Metadata.each(status.getConditions()))
                        .anyMatch(condition -> "ReplicaFailure".equals(condition.getType()));
    }

    /** A deleted pod's process may start at any moment, for all that its status tells. */
    public boolean isAlone() {
        return all.size() <= 1;
    }

    /** Whether the successors come from another template, and so may not have this jar. */
    public boolean isRollingOut() {
        return ownIfDeleted().stream()
                .anyMatch(
                        old ->
                                all.stream()
                                        .anyMatch(
                                                pod ->
                                                        !pod.isMarkedForDeletion()
                                                                && !sameTemplate(old, pod)));
    }

    private static boolean sameTemplate(Pod one, Pod other) {
        return Objects.equals(
                one.getMetadata().getLabels().get(TEMPLATE_LABEL),
                other.getMetadata().getLabels().get(TEMPLATE_LABEL));
    }

    private static boolean hasEnded(Pod pod) {
        return "Failed".equals(pod.getStatus().getPhase())
                || "Succeeded".equals(pod.getStatus().getPhase());
    }
}
