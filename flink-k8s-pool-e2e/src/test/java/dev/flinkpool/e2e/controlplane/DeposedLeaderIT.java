package dev.flinkpool.e2e.controlplane;

import static dev.flinkpool.e2e.Patience.eventually;
import static dev.flinkpool.e2e.controlplane.FlinkCluster.MAIN_CONTAINER;
import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;

/** A leader is paused past its lease with a write in flight, and both go on after its successor. */
@ControlPlaneTest
class DeposedLeaderIT {
    private final CountDownLatch resume = new CountDownLatch(1);

    @EachKind({Kind.REPLICASET, Kind.STATEFULSET})
    void aLateLoweringTakesNoWorker(FlinkCluster cluster) throws Exception {
        JobManager old = cluster.startJobManager();
        List<String> workers = new ArrayList<>(old.acquire(4).stream().sorted().toList());
        ApiProxy.Injection held = hold(old, cluster.kind() + "s");
        old.release(workers.remove(3));
        JobManager leader = depose(cluster, old, held);
        workers.addAll(leader.acquire(3));

        assertHarmless(cluster, held, leader, workers);
    }

    @EachKind
    void aLateDeleteSparesAWorkerThatTheSuccessorAdopted(FlinkCluster cluster) throws Exception {
        JobManager old = cluster.startJobManager();
        List<String> workers = old.acquire(3);
        ApiProxy.Injection held = hold(old, "pods");
        old.release(workers.get(0));
        JobManager leader = depose(cluster, old, held);
        // The successor lets an adopted worker register only once it has stamped its pod.
        leader.proxy().awaitSilence(ApiRequest::isWrite, Duration.ofSeconds(2));

        assertHarmless(cluster, held, leader, workers);
    }

    @EachKind
    void aLateAdmissionLeavesNoExtraWorker(FlinkCluster cluster) throws Exception {
        JobManager old = cluster.startJobManager();
        List<String> workers = old.acquire(2);
        ApiProxy.Injection held = hold(old, "pods");
        old.request(1);
        JobManager leader = depose(cluster, old, held);

        assertHarmless(cluster, held, leader, workers);
        cluster.log().awaitLine("[Outranked]");
        int writes = old.proxy().requests(DeposedLeaderIT::changesWorkers).size();
        old.request(1);
        old.release(workers.get(0));
        cluster.awaitAdmitted(workers);
        assertThat(old.proxy().requests(DeposedLeaderIT::changesWorkers)).hasSize(writes);
    }

    @EachKind(Kind.REPLICASET)
    void aJobManagerOnStandbyMakesNoCall(FlinkCluster cluster) throws Exception {
        JobManager standby = cluster.startJobManager();
        List<String> workers = standby.acquire(2);
        standby.stop();
        standby.proxy().awaitSilence(call -> true, Duration.ofSeconds(1));
        int calls = standby.proxy().requests(call -> true).size();

        cluster.kubelet().restart(cluster.pod(workers.get(0)), MAIN_CONTAINER, 1, "Error");
        standby.proxy().cutWatches();

        standby.proxy().awaitSilence(call -> true, Duration.ofSeconds(5));
        assertThat(standby.proxy().requests(call -> true)).hasSize(calls);
    }

    private ApiProxy.Injection hold(JobManager flink, String resource) {
        return flink.proxy()
                .inject(
                        call -> call.isWrite() && call.resource().equals(resource),
                        Fault.holdUntil(resume));
    }

    private JobManager depose(FlinkCluster cluster, JobManager old, ApiProxy.Injection held)
            throws Exception {
        eventually().until(() -> held.inFlight() > 0);
        old.pauseUntil(resume);
        return cluster.startJobManager();
    }

    private void assertHarmless(
            FlinkCluster cluster,
            ApiProxy.Injection held,
            JobManager leader,
            List<String> workers) {
        resume.countDown();
        eventually().until(() -> held.inFlight() == 0);
        cluster.awaitAdmitted(workers);
        assertThat(leader.deaths()).isEmpty();
    }

    /** It may still report that it was outranked. */
    private static boolean changesWorkers(ApiRequest call) {
        return call.isWrite() && !call.resource().equals("events");
    }
}
