package dev.flinkpool.pod;

import dev.flinkpool.config.Fingerprint;
import java.util.Set;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.HasMetadata;

/** Names a workload after all that is in it. */
final class WorkloadName {
    /** Stands in for the name in the workload that is hashed. */
    static final String PLACEHOLDER = "unnamed";

    /** A StatefulSet's name and an 11-character suffix must fit in a label. */
    private static final int LONGEST_NAME = 52;

    private static final int LONGEST_HASH = 10;

    private WorkloadName() {}

    /**
     * @param taken names of workloads that the driver may not use
     */
    static String of(String clusterId, HasMetadata unnamed, Set<String> taken) {
        int hashLength = Math.min(LONGEST_HASH, LONGEST_NAME - clusterId.length() - 1);
        for (String text = ModelJson.tree(unnamed).toString(); ; text += "+") {
            String name = clusterId + "-" + Fingerprint.of(text, hashLength);
            if (!taken.contains(name)) {
                return name;
            }
        }
    }
}
