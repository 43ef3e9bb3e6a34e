package dev.flinkpool.e2e.sandbox;

class LastReleaseReplicaSetIT extends LastReleaseContract {
    LastReleaseReplicaSetIT() {
        super("replicaset");
    }
}
