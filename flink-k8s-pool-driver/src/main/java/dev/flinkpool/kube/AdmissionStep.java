package dev.flinkpool.kube;

import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Pod;

/** A change to each pod that is worked out at the moment of its admission. */
@FunctionalInterface
public interface AdmissionStep {
    /**
     * Adds labels, annotations, tolerations or affinity to a copy of the parked pod. It runs on an
     * API thread, so it may block. If it throws, the admission is tried again later.
     */
    void apply(Pod admitted);
}
