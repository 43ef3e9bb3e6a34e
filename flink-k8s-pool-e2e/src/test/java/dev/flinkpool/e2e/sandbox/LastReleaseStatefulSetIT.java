package dev.flinkpool.e2e.sandbox;

class LastReleaseStatefulSetIT extends LastReleaseContract {
    LastReleaseStatefulSetIT() {
        super("statefulset");
    }
}
