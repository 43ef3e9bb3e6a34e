package dev.flinkpool.e2e.sandbox;

import org.junit.jupiter.api.Tag;

@Tag("matrix")
class StatefulSetApplicationIT extends ApplicationContract {
    StatefulSetApplicationIT() {
        super("StatefulSet", Submission.FLINK_2, Submission.Jar.IN_IMAGE);
    }
}
