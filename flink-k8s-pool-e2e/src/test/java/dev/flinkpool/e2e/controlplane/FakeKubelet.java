package dev.flinkpool.e2e.controlplane;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.http.HttpResponse;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Container;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.ContainerStateBuilder;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.ContainerStatus;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.ContainerStatusBuilder;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.ObjectMeta;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Pod;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.PodCondition;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.PodConditionBuilder;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.PodStatus;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.PodStatusBuilder;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.KubernetesClient;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.informers.SharedIndexInformer;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.utils.Serialization;

/**
 * Plays the kubelet of every node through the API alone: a bound pod becomes Running, and a deleted
 * pod goes. Every write is checked against the pod's UID, since StatefulSets reuse names.
 */
public final class FakeKubelet implements AutoCloseable {
    /** A container with this image never starts. */
    public static final String MISSING_IMAGE = "flink:no-such-tag";

    /** From the range for documentation. Nothing connects to it. */
    private static final String POD_ADDRESS = "192.0.2.1";

    private static final Set<Integer> POD_IS_GONE = Set.of(404, 409, 422);

    private final ApiServer server;
    private final String token;
    private final ExecutorService writers = Executors.newFixedThreadPool(16);
    private final Set<String> deadNodes = ConcurrentHashMap.newKeySet();
    private final Set<String> hooked = ConcurrentHashMap.newKeySet();
    private final Set<String> deaf = ConcurrentHashMap.newKeySet();
    private final Set<String> started = ConcurrentHashMap.newKeySet();
    private final SharedIndexInformer<Pod> boundPods;

    FakeKubelet(KubernetesClient client, ApiServer server, String token) {
        this.server = server;
        this.token = token;
        boundPods =
                client.pods()
                        .inAnyNamespace()
                        .withoutField("spec.nodeName", "")
                        .inform(
                                new Changes<Pod>(
                                        (before, pod) -> sync(pod),
                                        pod -> started.remove(pod.getMetadata().getUid())));
    }

    /** The namespace's pods that have a node, as the kubelets see them. */
    public List<Pod> podsIn(String namespace) {
        return boundPods.getIndexer().byIndex("namespace", namespace);
    }

    public List<Pod> podsOn(String node) {
        return boundPods.getStore().list().stream()
                .filter(pod -> node.equals(pod.getSpec().getNodeName()))
                .toList();
    }

    /** From now on nothing starts on the node, and its deleted pods stay Terminating. */
    public void powerOff(String node) {
        deadNodes.add(node);
    }

    public void powerOn(String node) {
        deadNodes.remove(node);
        boundPods.getStore().list().forEach(this::sync);
    }

    /**
     * Until the result is closed, a preStop hook in the namespace holds its deleted pod, as the
     * driver's does, until someone cuts the grace period short.
     */
    public AutoCloseable runHooks(String namespace) {
        hooked.add(namespace);
        return () -> {
            hooked.remove(namespace);
            podsIn(namespace).forEach(this::sync);
        };
    }

    /**
     * Until the result is closed, no deleted pod of the namespace ends, as if a sidecar ignored
     * SIGTERM.
     */
    public AutoCloseable ignoreDeletions(String namespace) {
        deaf.add(namespace);
        return () -> {
            deaf.remove(namespace);
            podsIn(namespace).forEach(this::sync);
        };
    }

    /** As on a node that waits for another to give a volume up. */
    public void awaitVolumes(Pod pod) {
        PodCondition unmounted =
                new PodConditionBuilder()
                        .withType("PodReadyToStartContainers")
                        .withStatus("False")
                        .build();
        writeStatus(pod, new PodStatusBuilder().withConditions(unmounted).build());
    }

    public void makeUnready(Pod pod) {
        writeStatus(pod, new PodStatusBuilder().withConditions(ready(false)).build());
    }

    /** Shows the container as running again after it exited, as under restartPolicy Always. */
    public void restart(Pod pod, String container, int exitCode, String reason) {
        PodStatus status = statusOnceStarted(pod);
        for (ContainerStatus each : status.getContainerStatuses()) {
            if (each.getName().equals(container)) {
                each.setRestartCount(1);
                each.setLastState(
                        new ContainerStateBuilder()
                                .withNewTerminated()
                                .withExitCode(exitCode)
                                .withReason(reason)
                                .endTerminated()
                                .build());
            }
        }
        writeStatus(pod, status);
    }

    /** Ends the pod for good, as a kubelet does under memory or disk pressure. */
    public void fail(Pod pod, String reason, String message) {
        writeStatus(
                pod,
                new PodStatusBuilder()
                        .withPhase("Failed")
                        .withReason(reason)
                        .withMessage(message)
                        .withConditions(ready(false))
                        .build());
    }

    @Override
    public void close() {
        boundPods.close();
        writers.shutdownNow();
    }

    private void sync(Pod pod) {
        if (deadNodes.contains(pod.getSpec().getNodeName())) {
            return;
        }
        if (pod.isMarkedForDeletion()) {
            if (pod.getMetadata().getDeletionGracePeriodSeconds() > 0
                    && !isHeld(pod)
                    && !deaf.contains(pod.getMetadata().getNamespace())) {
                writers.execute(() -> finishDeletion(pod));
            }
        } else if (started.add(pod.getMetadata().getUid())) {
            writers.execute(() -> writeStatus(pod, statusOnceStarted(pod)));
        }
    }

    private boolean isHeld(Pod pod) {
        return hooked.contains(pod.getMetadata().getNamespace())
                && pod.getMetadata()
                        .getDeletionGracePeriodSeconds()
                        .equals(pod.getSpec().getTerminationGracePeriodSeconds())
                && pod.getSpec().getContainers().stream()
                        .map(Container::getLifecycle)
                        .anyMatch(lifecycle -> lifecycle != null && lifecycle.getPreStop() != null);
    }

    private static PodStatus statusOnceStarted(Pod pod) {
        List<ContainerStatus> containers =
                pod.getSpec().getContainers().stream().map(FakeKubelet::start).toList();
        boolean running = containers.stream().allMatch(ContainerStatus::getReady);
        return new PodStatusBuilder()
                .withPhase(running ? "Running" : "Pending")
                .withPodIP(POD_ADDRESS)
                .withConditions(ready(running))
                .withContainerStatuses(containers)
                .build();
    }

    private static ContainerStatus start(Container container) {
        boolean pulled = !container.getImage().equals(MISSING_IMAGE);
        ContainerStateBuilder state = new ContainerStateBuilder();
        if (pulled) {
            state.withNewRunning(Instant.now().toString());
        } else {
            state.withNewWaiting(
                    "Back-off pulling image \"" + MISSING_IMAGE + "\"", "ImagePullBackOff");
        }
        return new ContainerStatusBuilder()
                .withName(container.getName())
                .withImage(container.getImage())
                .withReady(pulled)
                .withStarted(pulled)
                .withRestartCount(0)
                .withState(state.build())
                .build();
    }

    private static PodCondition ready(boolean ready) {
        return new PodConditionBuilder()
                .withType("Ready")
                .withStatus(ready ? "True" : "False")
                .withLastTransitionTime(Instant.now().toString())
                .build();
    }

    private void writeStatus(Pod pod, PodStatus status) {
        write("PATCH", pod, "/status", Map.of("metadata", uidOf(pod), "status", status));
    }

    private void finishDeletion(Pod pod) {
        write("DELETE", pod, "", Map.of("gracePeriodSeconds", 0, "preconditions", uidOf(pod)));
    }

    private static Map<String, String> uidOf(Pod pod) {
        return Map.of("uid", pod.getMetadata().getUid());
    }

    private void write(String method, Pod pod, String subresource, Object body) {
        ObjectMeta meta = pod.getMetadata();
        String path =
                "/api/v1/namespaces/%s/pods/%s%s"
                        .formatted(meta.getNamespace(), meta.getName(), subresource);
        String type =
                method.equals("PATCH")
                        ? "application/strategic-merge-patch+json"
                        : "application/json";
        byte[] json = Serialization.asJson(body).getBytes(UTF_8);
        try {
            HttpResponse<byte[]> response =
                    server.send(
                            new ApiRequest(method, path, Map.of("content-type", type), json),
                            token);
            if (response.statusCode() >= 300 && !POD_IS_GONE.contains(response.statusCode())) {
                throw new IOException(new String(response.body(), UTF_8));
            }
        } catch (IOException e) {
            throw new UncheckedIOException(method + " " + path, e);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
