package dev.flinkpool.plan;

/** Why something happened or is waiting. The same names appear in logs, events and metrics. */
public enum Reason {
    POD_REFUSED("PodRefused", true),
    POD_MISSING("PodMissing", true),
    UNSCHEDULABLE("Unschedulable", true),
    NO_CACHE_NODE("NoCacheNode", true),
    CACHE_NODES_FULL("CacheNodesFull", true),
    IMAGE_UNAVAILABLE("ImageUnavailable", true),
    SLOW_START("SlowStart", true),
    POOLS_FULL("PoolsFull", true),
    SPILL_OVER("SpillOver", true),
    POOLS_CHANGED("PoolsChanged", false),
    SETTINGS_REFUSED("SettingsRefused", true),
    WORKER_DIED("WorkerDied", true),
    STRAY_POD("StrayPod", true),
    WORKLOAD_CONTESTED("WorkloadContested", true),
    IDLE_WORKER_LEFT("IdleWorkerLeft", false),
    HANDOVER_STARTED("HandoverStarted", false),
    HANDOVER_WAITING("HandoverWaiting", false),
    HANDOVER_CUT_OVER("HandoverCutOver", false),
    HANDOVER_COMPLETED("HandoverCompleted", false),
    HANDOVER_NO_STANDBY("HandoverNoStandby", true),
    HANDOVER_NO_CHECKPOINT("HandoverNoCheckpoint", true),
    HOLD_ENDED_EARLY("HoldEndedEarly", true),
    HANDOVER_JOB_FAILED("HandoverJobFailed", true),
    HANDOVER_LOST_SHUFFLE_DATA("HandoverLostShuffleData", true),
    HANDOVER_NOT_RESUMED("HandoverNotResumed", true),
    HANDOVER_CALLED_OFF("HandoverCalledOff", false),
    HANDOVER_TIMED_OUT("HandoverTimedOut", true),
    HANDOVER_INTERRUPTED("HandoverInterrupted", false),
    RESCALE_STARTED("RescaleStarted", false),
    RESCALE_COMPLETED("RescaleCompleted", false),
    RESCALE_CALLED_OFF("RescaleCalledOff", false),
    RESCALE_NO_CHECKPOINT("RescaleNoCheckpoint", false),
    RESCALE_LEFT_TO_FLINK("RescaleLeftToFlink", true),
    PLANNED_RESTART("PlannedRestart", false),
    NO_PLANNED_RESTARTS("NoPlannedRestarts", true),
    FETCHING_STATE("FetchingState", false),
    STATE_RESTORED("StateRestored", false),
    STATE_NOT_FETCHED("StateNotFetched", true),
    COLD_MOVE("ColdMove", true),
    NO_WARM_STATE("NoWarmState", false),
    MOVE_DEFERRED("MoveDeferred", true),
    CACHE_AFFINITY("CacheAffinity", false),
    VOLUME_GIVEN_UP("VolumeGivenUp", true),
    API_ERROR("ApiError", true),
    WATCH_FAILED("WatchFailed", true),
    MISSING_RIGHT("MissingRight", false),
    UNKNOWN_FORMAT("UnknownFormat", true),
    DRIVER_FAULT("DriverFault", true),
    OUTRANKED("Outranked", true);

    private final String label;
    private final boolean warning;

    Reason(String label, boolean warning) {
        this.label = label;
        this.warning = warning;
    }

    public boolean isWarning() {
        return warning;
    }

    @Override
    public String toString() {
        return label;
    }
}
