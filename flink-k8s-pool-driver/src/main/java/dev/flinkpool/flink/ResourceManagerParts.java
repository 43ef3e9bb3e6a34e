package dev.flinkpool.flink;

import dev.flinkpool.leader.JobManagerProcess;
import java.util.Optional;
import java.util.UUID;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.metrics.groups.ResourceManagerMetricGroup;
import org.apache.flink.runtime.resourcemanager.ResourceManagerProcessContext;
import org.apache.flink.runtime.resourcemanager.ResourceManagerRuntimeServices;

/** What Flink hands over to have a ResourceManager built for one leader session. */
public final class ResourceManagerParts {
    final ResourceManagerProcessContext flink;
    final UUID leaderSessionId;
    final ResourceManagerMetricGroup metricGroup;
    final ResourceManagerRuntimeServices services;

    /** Empty if this JobManager is not to be handed over. */
    final Optional<JobManagerProcess> process;

    public ResourceManagerParts(
            ResourceManagerProcessContext flink,
            UUID leaderSessionId,
            ResourceManagerMetricGroup metricGroup,
            ResourceManagerRuntimeServices services,
            Optional<JobManagerProcess> process) {
        this.flink = flink;
        this.leaderSessionId = leaderSessionId;
        this.metricGroup = metricGroup;
        this.services = services;
        this.process = process;
    }

    Configuration configuration() {
        return flink.getRmConfig();
    }
}
