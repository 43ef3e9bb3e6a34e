package dev.flinkpool.benchmark;

import dev.flinkpool.e2e.controlplane.ControlPlane;
import dev.flinkpool.e2e.controlplane.LateControllers;
import dev.flinkpool.e2e.controlplane.SharedControlPlane;

/**
 * The release test at length. It fails if a busy pod is lost, or a pod is left over.
 *
 * <p>The controllers see pods 0.5 to 2 s late, and so do half of the drivers. Drivers are
 * restarted, and their calls meet 429 and 503, lost answers, writes that land after their timeout,
 * and watches that are cut, expire or fail.
 */
public final class ReleasesBenchmark {
    private ReleasesBenchmark() {}

    public static void main(String[] args) {
        int releases = Program.number(args, "releases [COUNT]", 3000, 1_000_000);
        Program.runAndExit(
                () -> {
                    try (ControlPlane plane = SharedControlPlane.start()) {
                        LateControllers.assertNoPodIsLostUnderFaults(plane, releases);
                    }
                });
    }
}
