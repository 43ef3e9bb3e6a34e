package dev.flinkpool.e2e.controlplane;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Isolated;

/** The scaling protocol against real controllers whose view of the pods is 0.5 to 2 s late. */
@ControlPlaneTest
@Isolated
class ReleaseIT {
    private static final int RELEASES_PER_KIND = 300;

    @Test
    void noBusyPodIsLostIn300ReleasesOfEachKind(ControlPlane plane) throws Exception {
        List<ReleaseScenario.Network> networks =
                List.of(
                        new ReleaseScenario.Network(false, false),
                        new ReleaseScenario.Network(false, true),
                        new ReleaseScenario.Network(true, false),
                        new ReleaseScenario.Network(true, true));

        LateControllers.assertNoPodIsLost(plane, networks, RELEASES_PER_KIND);
    }

    /** If these stop losing pods, the scenario has stopped proving anything. */
    @Test
    void bothObviousWaysToScaleInLoseBusyPods(ControlPlane plane) throws Exception {
        Map<NaiveDriver.Protocol, List<ReleaseScenario>> groups = new LinkedHashMap<>();
        for (NaiveDriver.Protocol protocol : NaiveDriver.Protocol.values()) {
            JobManager.DriverFactory driver = config -> new NaiveDriver(config, protocol);
            ReleaseScenario.Network healthy = new ReleaseScenario.Network(false, false);
            groups.put(protocol, new ArrayList<>());
            for (int i = 0; i < 4; i++) {
                groups.get(protocol)
                        .add(
                                new ReleaseScenario(plane, Kind.REPLICASET, driver, healthy, 60)
                                        .toleratingLeaks());
            }
        }

        assertThat(LateControllers.run(plane, groups))
                .hasSize(2)
                .allSatisfy(
                        (protocol, outcome) ->
                                assertThat(outcome.losses())
                                        .anyMatch(loss -> loss.endsWith("deleted while busy")));
    }
}
