package dev.flinkpool.e2e.controlplane;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Isolated;

/** If these stop losing pods, the release scenario has stopped proving anything. */
@ControlPlaneTest
@Isolated
class NaiveProtocolsIT {
    @Test
    void bothObviousWaysToScaleInLoseBusyPods(ControlPlane plane) throws Exception {
        Map<NaiveDriver.Protocol, List<ReleaseScenario>> groups = new LinkedHashMap<>();
        for (NaiveDriver.Protocol protocol : NaiveDriver.Protocol.values()) {
            JobManager.DriverFactory driver = config -> new NaiveDriver(config, protocol);
            ReleaseScenario.Network healthy = new ReleaseScenario.Network(false, false);
            groups.put(
                    protocol,
                    List.of(new ReleaseScenario(plane, Kind.REPLICASET, driver, healthy, 100)));
        }

        assertThat(LateControllers.run(plane, groups))
                .hasSize(2)
                .allSatisfy(
                        (protocol, outcome) ->
                                assertThat(outcome.losses())
                                        .anyMatch(loss -> loss.endsWith("deleted while busy")));
    }
}
