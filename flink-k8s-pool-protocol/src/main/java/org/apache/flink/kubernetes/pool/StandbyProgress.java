package org.apache.flink.kubernetes.pool;

import java.io.Serializable;
import org.jspecify.annotations.NullMarked;

/** How far a standby has got with one job. */
@NullMarked
public final class StandbyProgress implements Serializable {
    private static final long serialVersionUID = 1L;

    /** Whether the JVM's warm-up has ended. */
    public final boolean warm;

    /** The size of the files that were last asked for. */
    public final long wantedBytes;

    /** How much of them is not on the disk. At least 1 while any of them is incomplete. */
    public final long missingBytes;

    /** All that it has read from checkpoint storage, also for files that it has dropped. */
    public final long readBytes;

    /** Why a file could not be fetched. Empty if none has failed. */
    public final String failure;

    public StandbyProgress(
            boolean warm, long wantedBytes, long missingBytes, long readBytes, String failure) {
        this.warm = warm;
        this.wantedBytes = wantedBytes;
        this.missingBytes = missingBytes;
        this.readBytes = readBytes;
        this.failure = failure;
    }
}
