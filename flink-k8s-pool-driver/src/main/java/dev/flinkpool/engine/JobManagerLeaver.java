package dev.flinkpool.engine;

import dev.flinkpool.plan.Activity;
import dev.flinkpool.plan.Exit;
import dev.flinkpool.plan.HandoverPhase;
import dev.flinkpool.plan.HandoverStep;
import dev.flinkpool.plan.JobState;
import dev.flinkpool.plan.LeaderExit;
import dev.flinkpool.plan.LeaverView;
import dev.flinkpool.plan.Outcome;
import dev.flinkpool.plan.PodId;
import dev.flinkpool.plan.Readiness;
import dev.flinkpool.plan.Successor;
import dev.flinkpool.plan.Verdict;
import java.time.Instant;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * This JobManager, once it has been told to stop. It runs every job, so all their leavers may share
 * its pause.
 */
final class JobManagerLeaver implements Leaver {
    final Reports reports = new Reports();
    private final Context context;
    private LeaderExit news;
    private Map<String, JobState> jobs = Map.of();
    private @Nullable Instant noticeSeenAt;

    JobManagerLeaver(Context context, LeaderExit news) {
        this.context = context;
        this.news = news;
    }

    void hear(LeaderExit latest) {
        news = latest;
    }

    /** Call in each pass until the cutover. */
    void look() {
        jobs = context.jobs.jobs();
        if (noticeSeenAt == null
                && context.view.nodes().of(context.view.ownNode()).ending() != null) {
            noticeSeenAt = context.now();
        }
    }

    @Override
    public PodId id() {
        return PodId.JOB_MANAGER;
    }

    @Override
    public Exit exit() {
        return news.asExit(
                context.view.nodes(),
                context.view.ownNode(),
                Objects.requireNonNullElse(noticeSeenAt, context.now()));
    }

    Instant deadline() {
        return Objects.requireNonNull(exit().deadline());
    }

    @Override
    public Set<String> jobs() {
        return jobs.keySet();
    }

    @Override
    public Successor successor() {
        return Successor.of(Successor.Kind.NEXT_LEADER);
    }

    @Override
    public LeaverView view(Map<String, Activity> activities, Readiness stateAtHand) {
        return news.asLeaver(exit(), jobs, stateAtHand)
                .during(activities, news.sidecarIsStopping());
    }

    String waitsFor(HandoverStep step) {
        boolean alone = news.successorSince() == null && news.whyNoSuccessor().isEmpty();
        return alone && step.phase() == HandoverPhase.STARTING
                ? "another JobManager has started"
                : step.detail();
    }

    /** Empty if it has nothing to add to the planner's. */
    Optional<Verdict> verdict() {
        if (jobs.isEmpty()) {
            return Optional.of(Verdict.of(Outcome.IDLE, "it has no job"));
        }
        String why =
                news.whyNoSuccessor().isEmpty()
                        ? "no other JobManager started in time"
                        : news.whyNoSuccessor();
        return Optional.of(Verdict.of(Outcome.NO_STANDBY, why))
                .filter(none -> news.successorSince() == null);
    }
}
