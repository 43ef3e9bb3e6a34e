package dev.flinkpool.config;

/** The controller that owns the TaskManager pods. {@link #NONE} leaves Flink's own driver on. */
public enum WorkloadKind {
    NONE,
    REPLICASET,
    STATEFULSET,
    DEPLOYMENT
}
