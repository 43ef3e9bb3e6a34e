package dev.flinkpool.engine;

import dev.flinkpool.plan.Blockage;
import dev.flinkpool.plan.Exit;
import dev.flinkpool.plan.PodView;
import dev.flinkpool.plan.Progress;
import dev.flinkpool.plan.Resident;
import dev.flinkpool.plan.Start;
import java.time.Instant;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A TaskManager that we want or have. Its {@link Role} says what for, and its {@link Progress}
 * follows from its seat and its pod. Until it is granted it may change both freely. From then on it
 * is that one pod.
 */
final class Worker implements Resident {
    final String spec;
    final Reports reports = new Reports();
    final Setbacks setbacks = new Setbacks();
    private Role role;
    private @Nullable Seat seat;
    private @Nullable Tenure tenure;
    private @Nullable Blockage blockage;
    private boolean aboveGap;
    private boolean inherited;
    private @Nullable String inheritedStandby;

    Worker(String spec, Role role) {
        this.spec = spec;
        this.role = role;
    }

    Role role() {
        return role;
    }

    void become(Role next) {
        role = next;
    }

    /** The last leader was holding it. The planner sets the deadline in the next pass. */
    void inheritHold(Instant since, @Nullable String standbyUid) {
        role = new Role.Leaving(Exit.of(Exit.Cause.EVICTED, since, since));
        inherited = true;
        inheritedStandby = standbyUid;
    }

    boolean hasInheritedHold() {
        return inherited;
    }

    /** The UID of the pod that the last leader started to replace it. */
    Optional<String> inheritedStandby() {
        return Optional.ofNullable(inheritedStandby);
    }

    boolean isGranted() {
        return role instanceof Role.Granted;
    }

    boolean isReturning() {
        return role instanceof Role.Returning;
    }

    boolean isStopping() {
        return role instanceof Role.Stopping;
    }

    /** Set for a standby. */
    @Nullable Worker leaver() {
        return role instanceof Role.Standby ? ((Role.Standby) role).leaver : null;
    }

    /** For a standby, the exit of its leaver. */
    @Nullable Exit replaces() {
        Worker leaver = leaver();
        return leaver == null ? null : leaver.exit();
    }

    void seeOthers(@Nullable Blockage ofItsStandby, boolean isAboveGap) {
        blockage = ofItsStandby;
        aboveGap = isAboveGap;
    }

    @Override
    public @Nullable Blockage blockage() {
        return blockage;
    }

    @Override
    public boolean isAboveGap() {
        return aboveGap;
    }

    Progress progress() {
        if (tenure == null) {
            return seat == null ? Progress.UNPLACED : Progress.PLACED;
        }
        return tenure.bootedAt() == null ? Progress.of(tenure.pod()) : Progress.BOOTED;
    }

    boolean isPlaced() {
        return seat != null;
    }

    boolean hasPod() {
        return tenure != null;
    }

    boolean isReady() {
        return progress().hasReached(Progress.RUNNING);
    }

    Seat seat() {
        return Objects.requireNonNull(seat, "the worker has no pool yet");
    }

    Tenure tenure() {
        return Objects.requireNonNull(tenure, "the worker has no pod yet");
    }

    @Nullable PodView podIfAny() {
        return tenure == null ? null : tenure.pod();
    }

    void setSeat(@Nullable Seat next) {
        seat = next;
        reports.problemSolved();
    }

    /** For the roster, which indexes pods. */
    void setTenure(@Nullable Tenure next) {
        tenure = next;
    }

    void see(PodView latest, Instant now) {
        tenure().see(latest, now);
        if (latest.node() != null) {
            seat().gotNode(now);
        }
    }

    Start start() {
        Start.Builder start =
                Start.builder()
                        .progress(progress())
                        .placedAt(seat().since)
                        .firstNodeAt(seat().firstNodeAt())
                        .replaces(replaces());
        if (tenure != null) {
            start.pod(tenure.pod()).podSince(tenure.since()).avoidedNodes(tenure.avoidedNodes());
        }
        return start.build();
    }

    @Override
    public PodView pod() {
        return tenure().pod();
    }

    @Override
    public String pool() {
        return seat().pool;
    }

    @Override
    public String revision() {
        return seat().revision;
    }

    @Override
    public @Nullable Exit exit() {
        return role instanceof Role.Leaving ? ((Role.Leaving) role).exit : null;
    }

    @Override
    public @Nullable Instant deletedAt() {
        return tenure().deletedAt();
    }

    @Override
    public @Nullable Instant noticeSeenAt() {
        return tenure().noticeSeenAt();
    }

    @Override
    public @Nullable Instant stopAskedAt() {
        return tenure().stopAskedAt();
    }
}
