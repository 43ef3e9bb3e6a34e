package dev.flinkpool.e2e.sandbox;

class ReplicaSetApplicationIT extends ApplicationContract {
    ReplicaSetApplicationIT() {
        super("ReplicaSet", Submission.FLINK_1, Submission.Jar.FROM_CONFIG_MAP);
    }
}
