package dev.flinkpool.jobs;

import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpool.config.PoolSettings;
import dev.flinkpool.engine.Observer;
import dev.flinkpool.plan.Notice;
import dev.flinkpool.plan.Reason;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.rpc.RpcService;
import org.apache.flink.runtime.rpc.RpcSystem;
import org.apache.flink.runtime.rpc.TestingRpcService;
import org.junit.jupiter.api.Test;

/** What happens in a Flink that is not as expected. The compat module moves real jobs. */
class PlannedRestartsTest {
    private final List<Notice> notices = new ArrayList<>();
    private final PlannedRestarts restarts =
            new PlannedRestarts(
                    new Observer() {
                        @Override
                        public void notice(Notice notice) {
                            notices.add(notice);
                        }
                    },
                    Runnable::run,
                    true);

    @Test
    void aMissingMemberIsNamedOnceAtTheStart() {
        RpcService unknown = new TestingRpcService();

        restarts.turnOn(unknown, PoolSettings.parse(new Configuration()));

        assertWarnedOnceOf("TestingRpcService.lock");
        assertNoJobIsControlled();
        assertWarnedOnceOf("TestingRpcService.lock");
        unknown.closeAsync().join();
    }

    @Test
    void jobMastersElsewhereAreReportedOnce() throws Exception {
        try (RpcSystem system = RpcSystem.load();
                RpcService rpc = system.localServiceBuilder(new Configuration()).createAndStart()) {
            restarts.turnOn(rpc, PoolSettings.parse(new Configuration()));
            assertThat(notices).isEmpty();

            assertNoJobIsControlled();

            assertWarnedOnceOf("no JobMaster at first");
        }
    }

    @Test
    void turnedOffItSaysNothing() {
        assertNoJobIsControlled();

        assertThat(notices).isEmpty();
    }

    private void assertNoJobIsControlled() {
        assertThat(restarts.controlOf("first").join()).isEmpty();
        assertThat(restarts.controlOf("second").join()).isEmpty();
    }

    private void assertWarnedOnceOf(String what) {
        assertThat(notices).extracting(Notice::reason).containsExactly(Reason.NO_PLANNED_RESTARTS);
        assertThat(notices.get(0).text()).contains(what);
    }
}
