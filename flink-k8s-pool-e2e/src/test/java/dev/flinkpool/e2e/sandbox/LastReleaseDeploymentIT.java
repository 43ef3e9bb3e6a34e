package dev.flinkpool.e2e.sandbox;

class LastReleaseDeploymentIT extends LastReleaseContract {
    LastReleaseDeploymentIT() {
        super("deployment");
    }
}
