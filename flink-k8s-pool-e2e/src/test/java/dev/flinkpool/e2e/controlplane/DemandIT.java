package dev.flinkpool.e2e.controlplane;

import static dev.flinkpool.e2e.Patience.eventually;
import static dev.flinkpool.e2e.controlplane.FlinkCluster.cpus;
import static dev.flinkpool.e2e.controlplane.FlinkCluster.uid;
import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.function.Predicate;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Pod;

/** The pods follow Flink's requests and releases. */
@ControlPlaneTest
class DemandIT {
    @EachKind
    void releasesOnlyTheNamedWorkerWhileOneIsUnreadyAndOneIsPending(FlinkCluster cluster)
            throws Exception {
        cluster.addNode("small", 4);
        cluster.useOwnNodes();
        JobManager flink = cluster.startJobManager();
        List<String> workers = new ArrayList<>(flink.acquire(4));
        CompletableFuture<String> fifth = flink.request(1);
        Pod pending = cluster.awaitPendingPods(1).get(0);
        cluster.kubelet().makeUnready(cluster.pod(workers.get(0)));

        flink.release(workers.remove(2));

        workers.addAll(JobManager.granted(List.of(fifth)));
        assertThat(uid(cluster.pod(fifth.get()))).isEqualTo(uid(pending));
        cluster.awaitAdmitted(workers);
        assertThat(flink.deaths()).noneMatch(JobManager.Death::held);
    }

    @EachKind
    void cancellingRequestsRemovesThePendingPodsAndKeepsTheRunning(FlinkCluster cluster)
            throws Exception {
        cluster.addNode("small", 4);
        cluster.useOwnNodes();
        JobManager flink = cluster.startJobManager();
        List<CompletableFuture<String>> requests = flink.requestMany(10);
        eventually().until(() -> requests.stream().filter(Future::isDone).count() == 4);
        cluster.awaitPendingPods(6);
        List<String> running =
                JobManager.granted(requests.stream().filter(Future::isDone).toList());

        requests.forEach(request -> request.cancel(true));

        cluster.awaitAdmitted(running);
        assertThat(flink.deaths()).isEmpty();
        if (cluster.kind() == Kind.REPLICASET) {
            eventually().untilAsserted(() -> assertThat(cluster.pods()).hasSize(4));
        }
    }

    @EachKind
    void aPendingPodThatSomeoneDeletesGetsExactlyOneReplacement(FlinkCluster cluster)
            throws Exception {
        cluster.useOwnNodes();
        JobManager flink = cluster.startJobManager();
        CompletableFuture<String> request = flink.request(1);
        Pod deleted = cluster.awaitPendingPods(1).get(0);

        cluster.client().resource(deleted).delete();
        eventually().until(() -> !uid(cluster.awaitPendingPods(1).get(0)).equals(uid(deleted)));
        cluster.addNode("roomy", 8);

        cluster.awaitAdmitted(JobManager.granted(List.of(request)));
        assertThat(flink.deaths()).isEmpty();
    }

    @EachKind
    void eachResourceSpecHasItsOwnWorkload(FlinkCluster cluster) throws Exception {
        JobManager flink = cluster.startJobManager();
        List<CompletableFuture<String>> smallRequests = flink.requestMany(2, 0.5);
        List<String> large = JobManager.granted(flink.requestMany(2, 3));
        List<String> small = JobManager.granted(smallRequests);

        assertThat(small).extracting(name -> cpus(cluster.pod(name))).containsOnly(0.5);
        assertThat(large).extracting(name -> cpus(cluster.pod(name))).containsOnly(3.0);
        assertThat(cluster.workloads()).hasSize(2);

        large.forEach(flink::release);
        cluster.awaitAdmitted(small);
    }

    @EachKind
    void staysOffABlockedNodeUntilItIsUnblocked(FlinkCluster cluster) throws Exception {
        String good = cluster.addNode("good", 2);
        String blocked = cluster.addNode("blocked", 8);
        cluster.useOwnNodes();
        JobManager flink = cluster.startJobManager();
        flink.blockedNodes().add(blocked);

        assertThat(flink.acquire(2)).extracting(cluster::nodeOf).containsOnly(good);
        CompletableFuture<String> third = flink.request(1);
        cluster.log().awaitLine("[Unschedulable]");
        assertThat(third).isNotDone();

        flink.blockedNodes().clear();
        assertThat(JobManager.granted(List.of(third)))
                .extracting(cluster::nodeOf)
                .containsOnly(blocked);
    }

    @EachKind
    void startingAWorkerCostsOnePodWriteAndIdlingCostsNoWrite(FlinkCluster cluster)
            throws Exception {
        JobManager flink = cluster.startJobManager();
        // Start-up annotates the JobManager's pod.
        flink.proxy().awaitSilence(ApiRequest::isWrite, Duration.ofSeconds(2));
        Predicate<ApiRequest> podWrite = call -> call.isWrite() && call.resource().equals("pods");
        int before = flink.proxy().requests(podWrite).size();

        cluster.awaitAdmitted(flink.acquire(20));

        assertThat(flink.proxy().requests(podWrite))
                .hasSize(before + 20)
                .allMatch(call -> call.method().equals("PATCH"));
        // Longer than the pause between two nudges of a workload.
        flink.proxy().awaitSilence(ApiRequest::isWrite, Duration.ofSeconds(12));
    }

    @EachKind
    void requestsAreServedFromTheReserveWhichIsThenRefilled(FlinkCluster cluster) throws Exception {
        JobManager flink = cluster.set("kubernetes.pool.reserve", "3").startJobManager();
        eventually().untilAsserted(() -> assertThat(cluster.pods()).hasSize(3));
        List<String> reserve = cluster.pods().stream().map(FlinkCluster::uid).toList();
        assertThat(cluster.admittedPods()).isEmpty();

        List<String> workers = JobManager.granted(flink.requestDefault(2));

        assertThat(workers).extracting(name -> uid(cluster.pod(name))).isSubsetOf(reserve);
        eventually().untilAsserted(() -> assertThat(cluster.pods()).hasSize(5));
        cluster.awaitAdmitted(workers);
    }
}
