package dev.flinkpool.e2e.sandbox;

import org.junit.jupiter.api.Tag;

@Tag("matrix")
class JobLifeOnFlink1IT extends JobLifeContract {
    @Override
    String version() {
        return Submission.FLINK_1;
    }
}
