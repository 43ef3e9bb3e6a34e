package dev.flinkpool.engine;

import dev.flinkpool.plan.Exit;
import dev.flinkpool.plan.HandoverPhase;
import dev.flinkpool.plan.LeaderExit;
import dev.flinkpool.plan.Notice;
import dev.flinkpool.plan.Outcome;
import dev.flinkpool.plan.Reason;
import dev.flinkpool.plan.Usage;
import dev.flinkpool.plan.Verdict;
import dev.flinkpool.plan.WorkerEnd;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Lets each idle leaver go, and puts each busy one into a handover, with its successor. */
final class HandoverIntake {
    /** How long a worker with no slots may take to say whether it is idle. */
    private static final Duration ANSWER_TIME = Duration.ofSeconds(2);

    private final Context context;
    private final Roster roster;
    private final Handovers handovers;
    private final Checkpoints checkpoints;
    private final Marking marking;
    private @Nullable JobManagerLeaver jobManager;
    private boolean jobManagerHasJoined;

    HandoverIntake(Context context, Handovers handovers, Checkpoints checkpoints, Marking marking) {
        this.context = context;
        this.roster = context.roster;
        this.handovers = handovers;
        this.checkpoints = checkpoints;
        this.marking = marking;
    }

    void leaderStops(LeaderExit news) {
        if (jobManager != null) {
            jobManager.hear(news);
        } else if (!jobManagerHasJoined) {
            // From now, so that an autoscaler leaves the jobs' other nodes alone meanwhile.
            marking.moved(context.jobs.jobs().keySet());
            jobManager = new JobManagerLeaver(context, news);
        }
    }

    void update() {
        for (Handover handover : handovers.beforeCutover()) {
            for (TaskManagerLeaver leaver : handover.taskManagers()) {
                if (leaver.worker.exit() == null) {
                    handovers.callOff(
                            leaver, "there is no more need to move, or it would lose work");
                } else if (leaver.standby() == null && !leaver.exit().isForced()) {
                    handovers.callOff(leaver, "it need not go at once, so it waits for a standby");
                }
            }
        }
        List<Worker> workers = roster.select(w -> w.exit() != null && !w.isStopping());
        workers.forEach(this::letGoIfIdle);
        workers.removeIf(worker -> !roster.contains(worker));

        List<TaskManagerLeaver> fresh = new ArrayList<>();
        for (Worker worker : workers) {
            Usage usage = context.usage(worker);
            TaskManagerLeaver leaver = handovers.leaverOf(worker);
            if (leaver != null) {
                leaver.see(usage);
            } else if (usage.kind() != Usage.Kind.UNSURE || hasHadTimeToAnswer(worker)) {
                fresh.add(leaverFor(worker, usage));
            }
        }
        regroup(fresh);
        fresh.forEach(this::announce);
        serveForcedFirst();
    }

    private void regroup(List<TaskManagerLeaver> fresh) {
        List<Leaver> all = new ArrayList<>(fresh);
        JobManagerLeaver leader = jobManager;
        if (leader == null) {
            handovers.regroup(all, Instant.MIN);
            return;
        }
        leader.look();
        boolean isNew = !jobManagerHasJoined;
        jobManagerHasJoined = true;
        if (isNew) {
            all.add(leader);
        }
        handovers.regroup(all, leader.deadline());
        if (isNew) {
            context.observer.notice(
                    handovers
                            .of(leader)
                            .notice(
                                    Reason.HANDOVER_STARTED,
                                    "This JobManager has been told to stop, and leads until another can take over"));
        }
        if (context.flink.applicationHasEnded()) {
            jobManager = null;
            handovers.end(
                    handovers.isolate(leader),
                    Verdict.of(Outcome.CALLED_OFF, "its application has ended"));
        }
    }

    private void letGoIfIdle(Worker worker) {
        Usage usage = context.usage(worker);
        if (!roster.contains(worker) || !usage.holdsNothing()) {
            return;
        }
        String text =
                worker.pod().name()
                        + " has no work and leaves at once: "
                        + exitOf(worker).cause().explanation();
        TaskManagerLeaver leaver = handovers.leaverOf(worker);
        if (leaver == null) {
            context.observer.notice(
                    Notice.of(Reason.IDLE_WORKER_LEFT, text + ".").about(worker.pod()));
        } else {
            leaver.see(usage);
            handovers.lose(leaver, Verdict.of(Outcome.IDLE, text));
        }
        roster.remove(worker);
        context.flink.terminated(
                worker.pod(),
                usage.kind() == Usage.Kind.STARTING ? WorkerEnd.UNSTARTED : WorkerEnd.IDLE,
                text + ".");
    }

    private boolean hasHadTimeToAnswer(Worker worker) {
        return !context.now().isBefore(exitOf(worker).since().plus(ANSWER_TIME));
    }

    private TaskManagerLeaver leaverFor(Worker worker, Usage usage) {
        boolean forced = exitOf(worker).isForced();
        if (forced) {
            // From now, so that an autoscaler leaves the job's other nodes alone meanwhile.
            marking.moved(usage.jobs().keySet());
        }
        boolean withVolume = forced && context.volumes.canFollow(worker);
        Worker standby = withVolume ? null : standbyFor(worker);
        return new TaskManagerLeaver(worker, standby, usage);
    }

    private Worker standbyFor(Worker worker) {
        Role role = new Role.Standby(worker);
        Optional<Worker> inherited =
                worker.inheritedStandby()
                        .map(roster::withPod)
                        .filter(spare -> spare.role() instanceof Role.Spare);
        inherited.ifPresent(spare -> spare.become(role));
        return inherited.orElseGet(() -> roster.add(worker.spec, role));
    }

    private void announce(TaskManagerLeaver leaver) {
        String text =
                String.format(
                        leaver.standby() == null
                                ? "Moving %s from %s with its volume: %s"
                                : "Starting a standby for %s on %s: %s",
                        leaver.worker.pod().name(),
                        leaver.worker.pod().node(),
                        leaver.exit().cause().explanation());
        Handover handover = handovers.of(leaver);
        roster.announce(leaver.worker, handover.notice(Reason.HANDOVER_STARTED, text), handover.id);
    }

    /**
     * Where there is room for only some standbys, those that must leave get them. The standbys of a
     * handover whose last checkpoint is under way are fixed.
     */
    private void serveForcedFirst() {
        List<TaskManagerLeaver> needy = new ArrayList<>();
        List<TaskManagerLeaver> donors = new ArrayList<>();
        for (Handover handover : handovers.beforeCutover()) {
            boolean loose =
                    handover.phase() != HandoverPhase.CHECKPOINTING
                            || checkpoints.failFor(handover.jobs());
            for (TaskManagerLeaver leaver : handover.taskManagers()) {
                if (leaver.exit().isForced() && leaver.hasColdStandby()) {
                    needy.add(leaver);
                } else if (loose && !leaver.exit().isForced() && leaver.hasWarmStandby()) {
                    donors.add(leaver);
                }
            }
        }
        for (TaskManagerLeaver leaver : needy) {
            donors.stream()
                    .filter(
                            donor ->
                                    donor.hasWarmStandby()
                                            && donor.worker.spec.equals(leaver.worker.spec))
                    .findFirst()
                    .ifPresent(leaver::swapStandbys);
        }
    }

    private static Exit exitOf(Worker worker) {
        return Objects.requireNonNull(worker.exit());
    }
}
