package dev.flinkpool.e2e.sandbox;

class JobLifeIT extends JobLifeContract {
    @Override
    String version() {
        return Submission.FLINK_2;
    }
}
