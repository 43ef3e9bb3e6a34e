package dev.flinkpool.benchmark;

import dev.flinkpool.e2e.sandbox.Autoscalers;
import dev.flinkpool.e2e.sandbox.Submission;
import java.util.Locale;

/** What is compared. */
enum Side {
    STOCK("Stock Flink"),
    POOL("flink-k8s-pool");

    final String title;

    Side(String title) {
        this.title = title;
    }

    String id() {
        return name().toLowerCase(Locale.ROOT);
    }

    Submission applyTo(Submission submission) {
        return this == POOL
                ? submission.workload("replicaset")
                : submission.set(
                        "kubernetes.taskmanager.annotations", Autoscalers.SAFE_TO_EVICT + ":true");
    }
}
