package dev.flinkpool.leader;

import dev.flinkpool.internals.Lease;
import dev.flinkpool.kube.KubeApi;
import java.time.Duration;
import java.time.Instant;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.kubernetes.kubeclient.FlinkKubeClientFactory;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.KubernetesClient;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.KubernetesClientException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Flink tries once to release the lease, which fails if it meets a write to the same ConfigMap. */
final class LeaseRelease {
    private static final Logger LOG = LoggerFactory.getLogger(LeaseRelease.class);
    private static final long STEP_MILLIS = 10;

    /** Flink halts a JVM that takes 5 s to shut down. */
    private static final Duration SHUTDOWN_PATIENCE = Duration.ofSeconds(4);

    private static final int ATTEMPTS = 3;

    private final Lease lease;
    private final KubernetesClient client;

    private LeaseRelease(Lease lease, KubernetesClient client) {
        this.lease = lease;
        this.client = client;
    }

    static void atShutdown(Lease lease, Configuration flinkConfig) {
        lease.contendNoMore();
        KubernetesClient client =
                FlinkKubeClientFactory.getInstance().createFabric8ioKubernetesClient(flinkConfig);
        Runtime.getRuntime()
                .addShutdownHook(
                        new Thread(new LeaseRelease(lease, client)::run, "flink-k8s-pool-lease"));
    }

    private void run() {
        Instant due = Instant.now().plus(SHUTDOWN_PATIENCE);
        try (client) {
            while (!lease.allHaveLeftTheElection()) {
                if (Instant.now().isAfter(due)) {
                    LOG.warn("Flink is slow to stop, so the lease is left to expire.");
                    return;
                }
                Thread.sleep(STEP_MILLIS);
            }
            for (int attempt = 0; attempt < ATTEMPTS && !tryRelease(); attempt++) {
                Thread.sleep(STEP_MILLIS);
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private boolean tryRelease() {
        try {
            if (lease.release(client)) {
                LOG.info("Released the lease, which Flink had kept.");
            }
            return true;
        } catch (KubernetesClientException e) {
            LOG.warn("Could not release the lease: {}", KubeApi.describe(e));
            return false;
        }
    }
}
