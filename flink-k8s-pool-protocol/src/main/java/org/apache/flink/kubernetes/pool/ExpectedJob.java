package org.apache.flink.kubernetes.pool;

import java.io.Serializable;
import org.apache.flink.runtime.entrypoint.ClusterInformation;
import org.jspecify.annotations.NullMarked;
import org.jspecify.annotations.Nullable;

/** A job that is about to move to a standby, with what its registration would have told it. */
@NullMarked
public final class ExpectedJob implements Serializable {
    private static final long serialVersionUID = 1L;

    public final JobOutline job;
    public final ClusterInformation cluster;
    public final byte @Nullable [] delegationTokens;

    /** The names of the classes to load ahead. */
    public final String[] classes;

    public ExpectedJob(
            JobOutline job,
            ClusterInformation cluster,
            byte @Nullable [] delegationTokens,
            String[] classes) {
        this.job = job;
        this.cluster = cluster;
        this.delegationTokens = delegationTokens;
        this.classes = classes;
    }
}
