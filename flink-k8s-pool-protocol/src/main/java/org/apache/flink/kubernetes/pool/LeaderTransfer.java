package org.apache.flink.kubernetes.pool;

import java.io.Serializable;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import org.apache.flink.runtime.clusterframework.types.AllocationID;
import org.jspecify.annotations.NullMarked;

/** The handover of a JobManager that resigns, for its successor to finish. */
@NullMarked
public final class LeaderTransfer implements Serializable {
    private static final long serialVersionUID = 1L;

    public final String id;

    /** The name of the best outcome that it can still get, and the grounds for that. */
    public final String outcome;

    public final String detail;
    public final Duration took;
    public final Instant cutAt;
    public final Set<String> jobs = new HashSet<>();

    /** The TaskManagers that have left with the JobManager: their pods' names by UID. */
    public final Map<String, String> gone = new HashMap<>();

    /** Since when each TaskManager that is still held has been leaving, by its pod's UID. */
    public final Map<String, Instant> held = new HashMap<>();

    /** The UID of each standby's pod, by that of its held leaver. */
    public final Map<String, String> standbys = new HashMap<>();

    /** For each slot that has state at hand, one of the tasks that the state belongs to. */
    public final Map<AllocationID, String> places = new HashMap<>();

    public LeaderTransfer(String id, String outcome, String detail, Duration took, Instant cutAt) {
        this.id = id;
        this.outcome = outcome;
        this.detail = detail;
        this.took = took;
        this.cutAt = cutAt;
    }
}
