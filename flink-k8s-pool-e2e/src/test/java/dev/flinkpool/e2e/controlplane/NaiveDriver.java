package dev.flinkpool.e2e.controlplane;

import java.util.ArrayDeque;
import java.util.HashSet;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.kubernetes.kubeclient.FlinkKubeClientFactory;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Pod;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.apps.ReplicaSet;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.KubernetesClient;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.KubernetesClientException;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.dsl.base.PatchContext;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.dsl.base.PatchType;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.informers.SharedIndexInformer;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.utils.Serialization;
import org.apache.flink.runtime.blocklist.BlockedNodeRetriever;
import org.apache.flink.runtime.clusterframework.ApplicationStatus;
import org.apache.flink.runtime.clusterframework.TaskExecutorProcessSpec;
import org.apache.flink.runtime.clusterframework.types.ResourceID;
import org.apache.flink.runtime.resourcemanager.active.ResourceEventHandler;
import org.apache.flink.runtime.resourcemanager.active.ResourceManagerDriver;
import org.apache.flink.util.concurrent.ScheduledExecutor;

/**
 * Scales a plain ReplicaSet in one of the two obvious ways. Both lose busy pods, which shows that
 * the release scenario can tell a safe protocol from an unsafe one.
 */
final class NaiveDriver implements ResourceManagerDriver<ResourceID> {
    /** What is done to the released pod before replicas are lowered. */
    enum Protocol {
        LOW_DELETION_COST,
        DELETE_FIRST
    }

    private static final String NAME = "naive";
    private static final String REPLICA_SET =
            """
            apiVersion: apps/v1
            kind: ReplicaSet
            metadata:
              name: naive
              labels: {flink-k8s-pool/workload: naive}
            spec:
              replicas: 0
              selector:
                matchLabels: {component: taskmanager}
              template:
                metadata:
                  labels: {component: taskmanager}
                spec:
                  containers: [{name: flink-main-container, image: flink}]
            """;
    private static final String LOW_COST =
            """
            {"metadata": {"annotations": {"controller.kubernetes.io/pod-deletion-cost": "-1000"}}}
            """;
    private static final PatchContext MERGE = PatchContext.of(PatchType.JSON_MERGE);

    private final Protocol protocol;
    private final KubernetesClient client;
    private final Queue<CompletableFuture<ResourceID>> requests = new ArrayDeque<>();
    private final Set<String> handedOut = new HashSet<>();
    private SharedIndexInformer<Pod> runningPods;
    private ScheduledExecutor mainThread;
    private ReplicaSet replicaSet;
    private int replicas;

    NaiveDriver(Configuration config, Protocol protocol) {
        this.protocol = protocol;
        client = FlinkKubeClientFactory.getInstance().createFabric8ioKubernetesClient(config);
    }

    @Override
    public void initialize(
            ResourceEventHandler<ResourceID> flink,
            ScheduledExecutor mainThread,
            Executor io,
            BlockedNodeRetriever blockedNodes) {
        this.mainThread = mainThread;
        replicaSet = client.apps().replicaSets().withName(NAME).get();
        if (replicaSet == null) {
            replicaSet =
                    client.resource(Serialization.unmarshal(REPLICA_SET, ReplicaSet.class))
                            .create();
        }
        Runnable grantSoon = () -> mainThread.execute(this::grant);
        runningPods =
                client.pods()
                        .withLabel("component", "taskmanager")
                        .withField("status.phase", "Running")
                        .inform(new Changes<Pod>((before, pod) -> grantSoon.run(), pod -> {}));
        handedOut.addAll(runningNames());
        // Adoption does not scale, so that every loss is the doing of a release.
        replicas = Math.max(replicaSet.getSpec().getReplicas(), handedOut.size());
        flink.onPreviousAttemptWorkersRecovered(handedOut.stream().map(ResourceID::new).toList());
    }

    @Override
    public CompletableFuture<ResourceID> requestResource(TaskExecutorProcessSpec spec) {
        CompletableFuture<ResourceID> request = new CompletableFuture<>();
        requests.add(request);
        scaleTo(replicas + 1);
        return request;
    }

    @Override
    public void releaseResource(ResourceID worker) {
        var pod = client.pods().withName(worker.getResourceIdString());
        try {
            if (protocol == Protocol.LOW_DELETION_COST) {
                pod.patch(MERGE, LOW_COST);
                // If the controller takes a starting pod instead, a request would wait for ever.
                mainThread.schedule(() -> pod.delete(), 5, TimeUnit.SECONDS);
            } else {
                pod.delete();
            }
        } catch (KubernetesClientException e) {
            // The pod may be one of those that this protocol has lost.
            if (e.getCode() != 404) {
                throw e;
            }
        }
        scaleTo(replicas - 1);
    }

    @Override
    public void deregisterApplication(ApplicationStatus status, String diagnostics) {
        client.resource(replicaSet).delete();
    }

    @Override
    public void terminate() {
        runningPods.close();
        client.close();
    }

    private void grant() {
        for (String name : runningNames()) {
            if (!requests.isEmpty() && handedOut.add(name)) {
                requests.remove().complete(new ResourceID(name));
            }
        }
    }

    private List<String> runningNames() {
        return runningPods.getStore().list().stream()
                .filter(FlinkCluster::isAdmitted)
                .map(pod -> pod.getMetadata().getName())
                .toList();
    }

    private void scaleTo(int count) {
        replicas = count;
        client.resource(replicaSet).patch(MERGE, "{\"spec\": {\"replicas\": " + count + "}}");
    }
}
