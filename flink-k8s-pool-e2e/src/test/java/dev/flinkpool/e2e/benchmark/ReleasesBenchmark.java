package dev.flinkpool.e2e.benchmark;

import dev.flinkpool.e2e.controlplane.ControlPlane;
import dev.flinkpool.e2e.controlplane.LateControllers;
import dev.flinkpool.e2e.controlplane.SharedControlPlane;

/** The release test at length, with every fault on. It fails if a busy pod is lost. */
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
