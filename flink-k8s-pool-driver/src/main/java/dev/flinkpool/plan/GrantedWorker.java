package dev.flinkpool.plan;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** A worker that Flink has, as {@link ExitPlanner} sees it. */
public interface GrantedWorker {
    PodView pod();

    String pool();

    /** The revision of the pool's settings that its pod was made from. */
    String revision();

    /** What was last decided for it. */
    @Nullable Exit exit();

    /** When its pod was first seen to be deleted. */
    @Nullable Instant deletedAt();

    /** When its node was first seen to be ending. */
    @Nullable Instant noticeSeenAt();

    /** What keeps its standby from starting. */
    @Nullable Blockage blockage();

    /** Whether it should move to a lower ordinal, so that its StatefulSet can shed a parked pod. */
    boolean isAboveGap();

    /** When its process said that the kubelet is stopping it. */
    @Nullable Instant stopAskedAt();
}
