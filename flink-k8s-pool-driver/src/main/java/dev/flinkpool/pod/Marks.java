package dev.flinkpool.pod;

/** The names that the driver writes on Kubernetes objects. A later JobManager relies on them. */
public final class Marks {
    static final String PREFIX = "flink-k8s-pool/";

    /** On a workload and its pods: the workload's name. It is the whole selector. */
    public static final String WORKLOAD_LABEL = PREFIX + "workload";

    /** On a workload and its pods: the UID of the JobManager's Deployment. */
    public static final String OWNER_LABEL = PREFIX + "owner";

    /** On a workload and its pods: the node pool's name. */
    public static final String POOL_LABEL = PREFIX + "pool";

    /** On a pod that other TaskManagers must not draw to themselves: what it follows instead. */
    public static final String FOLLOWS_LABEL = PREFIX + "follows";

    public static final String FOLLOWS_CACHE = "cache";
    static final String FOLLOWS_ZONE = "zone";

    /** On a pod: the datasets that it requires, and their node rules, in words. */
    public static final String REQUIRED_CACHE_ANNOTATION = PREFIX + "requires";

    /** On a pod: the zone that it requires because the cache was there. */
    public static final String CACHE_ZONE_ANNOTATION = PREFIX + "cache-zone";

    /** On a ConfigMap that holds the agent: the UID of the JobManager's Deployment. */
    public static final String AGENT_LABEL = PREFIX + "agent";

    /** On the ConfigMap that holds a cluster's status. */
    public static final String STATUS_LABEL = PREFIX + "status";

    /** The scheduling gate that keeps a pod parked until the driver admits it. */
    public static final String GATE = PREFIX + "parked";

    /** On a workload: the resource spec of its TaskManagers. */
    public static final String SPEC_ANNOTATION = PREFIX + "spec";

    /** On a workload: the revision of its pool's settings. */
    public static final String REVISION_ANNOTATION = PREFIX + "revision";

    /** On a workload: the version of these marks and their meaning. */
    public static final String FORMAT_ANNOTATION = PREFIX + "format";

    /** The value of {@link #FORMAT_ANNOTATION} that this jar writes. */
    public static final String FORMAT = "1";

    /** On a workload: changed to make its controller retry at once. */
    public static final String NUDGE_ANNOTATION = PREFIX + "nudge";

    /** On a Deployment that has been lowered: none of its pods may be admitted. */
    public static final String CLOSED_ANNOTATION = PREFIX + "closed";

    /**
     * On a pod: a volume claim that it shares with the others, and that only one node may mount.
     */
    public static final String EXCLUSIVE_CLAIM_ANNOTATION = PREFIX + "exclusive-claim";

    /** On a pod: the limits at which the kubelet would evict it, for its agent. */
    static final String DISK_LIMITS_ANNOTATION = PREFIX + "disk-limits";

    /** On a Deployment's pods: tells them from those of an earlier Deployment of its name. */
    public static final String LINEAGE_ANNOTATION = PREFIX + "lineage";

    /** The leading JobManager that last wrote the object. */
    public static final String LEADER_ANNOTATION = PREFIX + "leader";

    /** On a pod: when its job was last moved on purpose. */
    public static final String MOVED_ANNOTATION = PREFIX + "moved";

    /** On a pod: why it is protected from the autoscalers, or free to go. */
    public static final String EVICTION_REASON_ANNOTATION = PREFIX + "eviction-reason";

    /** On a protected pod: the same as one word, for programs. */
    public static final String EVICTION_CAUSE_ANNOTATION = PREFIX + "eviction-cause";

    /** On a pod: the autoscaler annotations that the driver wrote, to tell them from the user's. */
    static final String EVICTION_MARKS_ANNOTATION = PREFIX + "eviction-marks";

    /** On a pod: the user's grace period in seconds, without the time for a hold. */
    static final String GRACE_ANNOTATION = PREFIX + "grace-period";

    /** On a parked pod: the user's own deletion cost, which admission puts back. */
    static final String SAVED_COST_ANNOTATION = PREFIX + "deletion-cost";

    private Marks() {}
}
