package dev.flinkpool.e2e.sandbox;

class StatefulSetApplicationIT extends ApplicationContract {
    StatefulSetApplicationIT() {
        super("StatefulSet", Submission.FLINK_2, Submission.Jar.IN_IMAGE);
    }
}
