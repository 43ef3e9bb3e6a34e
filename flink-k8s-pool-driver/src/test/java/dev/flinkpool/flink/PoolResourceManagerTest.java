package dev.flinkpool.flink;

import static org.assertj.core.api.Assertions.assertThat;
import static org.mockito.ArgumentMatchers.any;
import static org.mockito.Mockito.when;

import dev.flinkpool.model.Pod;
import dev.flinkpool.plan.LeaderExit;
import dev.flinkpool.plan.Reason;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.flink.runtime.clusterframework.types.ResourceID;
import org.apache.flink.runtime.registration.RegistrationResponse;
import org.apache.flink.runtime.taskexecutor.TaskExecutorRegistrationRejection;
import org.apache.flink.runtime.taskexecutor.TaskExecutorRegistrationSuccess;
import org.junit.jupiter.api.Test;

/** Which workers Flink keeps, and who may register. */
class PoolResourceManagerTest extends ResourceManagerRig {
    @Test
    void aLowCountReleasesNoWorkerThatFlinkHasNotNamed() {
        List<Pod> before = admitted();

        declare(1, instances.get(before.get(1).name));

        assertThat(uids(admitted())).containsExactly(before.get(0).uid, before.get(2).uid);
    }

    @Test
    void aStandbyIsUnknownToFlinkUntilTheCutoverAndOutlastsTheDipAfterIt() {
        Pod leaver = evictOne();
        Pod standby = admitted().get(3);

        CompletableFuture<RegistrationResponse> registration = register(standby.name, standby.uid);
        assertThat(gateway.getNumberOfRegisteredTaskManagers().join()).isEqualTo(3);
        assertThat(registration).isNotDone();

        letPass(10_000);
        assertThat(registration.join()).isInstanceOf(TaskExecutorRegistrationSuccess.class);
        assertThat(register(leaver.name, leaver.uid).join())
                .isInstanceOf(TaskExecutorRegistrationRejection.class);

        declare(2);
        assertThat(uids(admitted())).contains(standby.uid).doesNotContain(leaver.uid).hasSize(3);
    }

    @Test
    void anEarlierPodOfTheSameNameCanNeitherRegisterNorDisconnect() {
        List<Pod> before = admitted();
        String name = before.get(0).name;

        RegistrationResponse answer = register(name, "earlier-uid").join();
        gateway.disconnectTaskManager(
                new ResourceID(name, "earlier-uid"), new Exception("goodbye"));
        letPass(10_000);

        assertThat(answer).isInstanceOf(TaskExecutorRegistrationRejection.class);
        assertThat(gateway.getNumberOfRegisteredTaskManagers().join()).isEqualTo(3);
        assertThat(uids(admitted())).isEqualTo(uids(before));
    }

    @Test
    void anEvictedIdleWorkerIsNotReplaced() {
        when(slots.getAllocatedSlotsOf(any())).thenReturn(List.of());

        Pod leaver = evictOne();

        assertThat(reasons()).containsExactly(Reason.IDLE_WORKER_LEFT);
        assertThat(uids(admitted())).hasSize(2).doesNotContain(leaver.uid);
    }

    @Test
    void aBusyWorkerThatDiesIsReplacedThoughFlinksCountDips() {
        Pod lost = admitted().get(0);
        declare(2);

        onMainThread(() -> model.api.pods.update(lost, next -> next.exitCode = 137));
        letPass(10_000);

        assertThat(reasons()).containsExactly(Reason.WORKER_DIED);
        assertThat(uids(admitted())).hasSize(3).doesNotContain(lost.uid);
    }

    @Test
    void aWorkerThatSaysGoodbyeIsReleasedAndReplaced() {
        Pod gone = admitted().get(0);

        gateway.disconnectTaskManager(
                new ResourceID(gone.name, gone.uid), new Exception("goodbye"));
        declare(3);

        assertThat(uids(admitted())).hasSize(3).doesNotContain(gone.uid);
    }

    @Test
    void aLeaderThatHasResignedReleasesNoWorkerThatSaysGoodbye() {
        List<Pod> before = admitted();
        Instant now = driver.clock().instant();
        mainThread.execute(
                () ->
                        driver.engine()
                                .leaderStops(LeaderExit.of(now, now, now, now, "", false, false)));
        letPass(1000);

        gateway.disconnectTaskManager(
                new ResourceID(before.get(0).name, before.get(0).uid), new Exception("goodbye"));
        letPass(10_000);

        assertThat(uids(admitted())).isEqualTo(uids(before));
    }

    @Test
    void aPodThatWasNeverAdmittedIsRefused() {
        assertThat(register("stranger", "stranger-uid").join())
                .isInstanceOf(TaskExecutorRegistrationRejection.class);
    }
}
