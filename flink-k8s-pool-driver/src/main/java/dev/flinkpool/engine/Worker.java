package dev.flinkpool.engine;

import dev.flinkpool.plan.Blockage;
import dev.flinkpool.plan.Exit;
import dev.flinkpool.plan.GrantedWorker;
import dev.flinkpool.plan.PodView;
import dev.flinkpool.plan.Progress;
import dev.flinkpool.plan.Start;
import java.time.Instant;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A TaskManager that we want or have. Its {@link Role} says what for, and its {@link Progress}
 * follows from its assignment and its pod. Until it is granted it may change both freely. From then
 * on it is that one pod.
 */
final class Worker implements GrantedWorker, Start {
    final String spec;
    final Reports reports = new Reports();
    final StartHistory startHistory = new StartHistory();
    private Role role;
    private @Nullable Assignment assignment;
    private @Nullable WorkerPod workerPod;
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

    @Override
    public @Nullable Exit replaces() {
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

    @Override
    public Progress progress() {
        if (workerPod == null) {
            return assignment == null ? Progress.UNPLACED : Progress.PLACED;
        }
        return workerPod.bootedAt == null ? Progress.of(workerPod.pod) : Progress.BOOTED;
    }

    boolean isPlaced() {
        return assignment != null;
    }

    boolean hasPod() {
        return workerPod != null;
    }

    boolean isReady() {
        return progress().hasReached(Progress.RUNNING);
    }

    Assignment assignment() {
        return Objects.requireNonNull(assignment, "the worker has no pool yet");
    }

    WorkerPod workerPod() {
        return Objects.requireNonNull(workerPod, "the worker has no pod yet");
    }

    @Override
    public @Nullable PodView podIfAny() {
        return workerPod == null ? null : workerPod.pod;
    }

    void assign(@Nullable Assignment next) {
        assignment = next;
        reports.problemSolved();
    }

    /** For the roster, which indexes pods. */
    void setWorkerPod(@Nullable WorkerPod next) {
        workerPod = next;
    }

    void see(PodView latest, Instant now) {
        workerPod().see(latest, now);
        if (latest.node() != null && assignment().firstNodeAt == null) {
            assignment().firstNodeAt = now;
        }
    }

    @Override
    public Instant placedAt() {
        return assignment().since;
    }

    @Override
    public @Nullable Instant firstNodeAt() {
        return assignment().firstNodeAt;
    }

    @Override
    public Instant podSince() {
        return workerPod().since;
    }

    @Override
    public Set<String> avoidedNodes() {
        return workerPod().avoidedNodes;
    }

    @Override
    public PodView pod() {
        return workerPod().pod;
    }

    @Override
    public String pool() {
        return assignment().pool;
    }

    @Override
    public String revision() {
        return assignment().revision;
    }

    @Override
    public @Nullable Exit exit() {
        return role instanceof Role.Leaving ? ((Role.Leaving) role).exit : null;
    }

    @Override
    public @Nullable Instant deletedAt() {
        return workerPod().deletedAt;
    }

    @Override
    public @Nullable Instant noticeSeenAt() {
        return workerPod().noticeSeenAt;
    }

    @Override
    public @Nullable Instant stopAskedAt() {
        return workerPod().stopAskedAt;
    }
}
