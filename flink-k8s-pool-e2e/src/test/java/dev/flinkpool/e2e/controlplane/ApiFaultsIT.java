package dev.flinkpool.e2e.controlplane;

import static dev.flinkpool.e2e.Patience.eventually;
import static dev.flinkpool.e2e.controlplane.FlinkCluster.MAIN_CONTAINER;
import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Pod;

/** Trouble between the driver and the API server never fails a running job. */
@ControlPlaneTest
class ApiFaultsIT {
    private static final Duration OUTAGE = Duration.ofSeconds(20);

    @EachKind
    void aPodDeletedWhileEveryWatchExpiresIsReportedOnce(FlinkCluster cluster) throws Exception {
        JobManager flink = cluster.startJobManager();
        List<String> workers = new ArrayList<>(flink.acquire(4));
        ApiProxy.Injection expired = flink.proxy().inject(ApiRequest::isWatch, Fault.expireWatch());
        Pod victim = cluster.pod(workers.remove(0));

        try (var blind = flink.proxy().inject(call -> !call.isWatch(), Fault.refuse(503))) {
            flink.proxy().cutWatches();
            cluster.client().resource(victim).delete();
            cluster.awaitGone(victim);
        }

        flink.awaitOnlyDeath(victim.getMetadata().getName());
        workers.addAll(flink.acquire(1));
        cluster.awaitAdmitted(workers);
        assertThat(flink.deaths()).hasSize(1);
        assertThat(expired.hits()).isPositive();
    }

    @EachKind
    void backsOffDuringAnOutageAndCatchesUpAfterIt(FlinkCluster cluster) throws Exception {
        JobManager flink = cluster.startJobManager();
        List<String> workers = new ArrayList<>(flink.acquire(12));
        AtomicInteger calls = new AtomicInteger();
        Fault overloaded =
                exchange -> exchange.refuse(calls.incrementAndGet() % 2 == 0 ? 429 : 503);
        List<CompletableFuture<String>> requests;

        try (var outage = flink.proxy().inject(call -> true, overloaded)) {
            flink.proxy().cutWatches();
            requests = flink.requestMany(3);
            for (int i = 0; i < 8; i++) {
                flink.release(workers.remove(0));
            }
            Thread.sleep(OUTAGE.toMillis() / 2);
            int early = calls.get();
            Thread.sleep(OUTAGE.toMillis() / 2);
            assertThat(calls.get() - early).as("calls in the second half").isBetween(1, 30);
        }

        workers.addAll(JobManager.granted(requests));
        cluster.awaitAdmitted(workers);
        assertThat(flink.deaths()).noneMatch(JobManager.Death::held);
        assertThat(cluster.log().lines("[ApiError]")).hasSizeBetween(1, 10);
    }

    @EachKind
    void fallsBackToListingWhenEveryPodWatchFails(FlinkCluster cluster) throws Exception {
        JobManager flink = cluster.newJobManager(JobManager.POOL_DRIVER);
        flink.proxy().inject(ApiRequest::isPodWatch, Fault.refuse(500));
        flink.start();

        // fabric8's own retries would hide the failure, and every pod, for 20 s.
        eventually()
                .atMost(Duration.ofSeconds(15))
                .until(() -> !cluster.log().lines("[WatchFailed]").isEmpty());
        List<String> workers = new ArrayList<>(flink.acquire(4));
        flink.release(workers.remove(3));
        String victim = workers.remove(0);
        cluster.kubelet().restart(cluster.pod(victim), MAIN_CONTAINER, 137, "OOMKilled");

        assertThat(flink.awaitOnlyDeath(victim)).contains("OOMKilled");
        workers.addAll(flink.acquire(1));
        cluster.awaitAdmitted(workers);
        assertThat(cluster.log().lines("[WatchFailed]"))
                .singleElement()
                .asString()
                .contains("Internal Server Error");
    }

    @EachKind(Kind.REPLICASET)
    void withoutWatchesNodesAreListedInPagesAndEverLessOftenWhilePodsKeepTheirPace(
            FlinkCluster cluster) throws Exception {
        cluster.allowReadingNodes();
        JobManager flink =
                cluster.set("kubernetes.pool.handover.enabled", "true")
                        .newJobManager(JobManager.POOL_DRIVER);
        flink.proxy().inject(ApiRequest::isWatch, Fault.refuse(500));
        flink.start();

        eventually().until(() -> lists(flink, "pods", "owner").size() >= 12);

        // One at the start and one at the first failure, then pauses of up to 2, 4, 8 and 16 s.
        assertThat(lists(flink, "nodes", ""))
                .hasSizeBetween(2, 6)
                .allMatch(list -> list.target().contains("limit=500"));
    }

    private static List<ApiRequest> lists(JobManager flink, String resource, String selector) {
        return flink.proxy()
                .requests(
                        call ->
                                call.method().equals("GET")
                                        && !call.isWatch()
                                        && call.resource().equals(resource)
                                        && call.target().contains(selector));
    }

    @EachKind
    void writesWhoseAnswersAreLostStartNoExtraWorker(FlinkCluster cluster) throws Exception {
        JobManager flink = cluster.startJobManager();
        Set<String> tried = ConcurrentHashMap.newKeySet();
        ApiProxy.Injection lost =
                flink.proxy()
                        .inject(
                                call -> call.isWrite() && tried.add(call.toString()),
                                Fault.loseResponse());

        List<String> workers = new ArrayList<>(flink.acquire(4));
        flink.release(workers.remove(3));

        cluster.awaitAdmitted(workers);
        assertThat(flink.deaths()).noneMatch(JobManager.Death::held);
        assertThat(lost.hits()).isGreaterThanOrEqualTo(6);
    }
}
