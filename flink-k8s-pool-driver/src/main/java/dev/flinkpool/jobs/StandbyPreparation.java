package dev.flinkpool.jobs;

import dev.flinkpool.plan.JobMove;
import dev.flinkpool.plan.PodId;
import dev.flinkpool.plan.Readiness;
import dev.flinkpool.plan.Reason;
import java.time.Instant;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.apache.flink.kubernetes.pool.AgentGateway;
import org.apache.flink.kubernetes.pool.ExpectedJob;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Gets one TaskManager ready for the tasks that it will get of one job. A standby is given its
 * leaver's slots at the cutover.
 */
final class StandbyPreparation {
    private static final Logger LOG = LoggerFactory.getLogger(StandbyPreparation.class);

    private final BootedStandbys.Standby standby;
    private final MoveContext context;
    private final JobAgents jobAgents;
    private final @Nullable PodId model;
    private @Nullable PodId leaver;
    private int layout;
    private @Nullable AgentGateway agent;
    private @Nullable StateFetch fetch;
    private @Nullable Instant failedAt;
    private boolean ended;

    /**
     * @param model whose classes it is to load. Null if it runs the job already
     */
    StandbyPreparation(
            MoveContext context,
            JobAgents jobAgents,
            @Nullable PodId model,
            BootedStandbys.Standby standby) {
        this.context = context;
        this.jobAgents = jobAgents;
        this.model = model;
        this.standby = standby;
        CompletableFuture<?> unused =
                jobAgents
                        .control
                        .taskManagers()
                        .thenComposeAsync(this::introduce, context.mainThread)
                        .whenCompleteAsync(this::introduced, context.mainThread);
    }

    /**
     * Call in each pass until the cutover.
     *
     * @param currentLeaver null for a rescale. An evicted leaver may take another's standby
     * @param currentLayout changes when a rescale gives it other tasks
     */
    void advance(JobMove move, @Nullable PodId currentLeaver, int currentLayout) {
        if (!Objects.equals(leaver, currentLeaver) || layout != currentLayout) {
            leaver = currentLeaver;
            layout = currentLayout;
            stopFetch();
        }
        if (fetch == null && agent != null) {
            fetch = new StateFetch(context, jobAgents, agent, leaver, standby.id, move);
        }
        Optional.ofNullable(fetch).ifPresent(StateFetch::advance);
    }

    boolean serves(PodId currentLeaver) {
        return currentLeaver.equals(leaver);
    }

    Readiness readiness(int currentLayout) {
        return fetch != null && layout == currentLayout
                ? fetch.readiness()
                : Readiness.of(failedAt, "");
    }

    /** Call once the tasks have stopped. It never fails. */
    CompletableFuture<?> stopFetching() {
        CompletableFuture<?> told =
                fetch == null ? CompletableFuture.completedFuture(true) : fetch.tellOfTheVeryLast();
        stopFetch();
        return told;
    }

    boolean awaitsLastCheckpoint() {
        return fetch != null && fetch.awaitsLastCheckpoint();
    }

    CompletableFuture<?> catchUp(Instant nextPeriodic) {
        return fetch == null
                ? CompletableFuture.completedFuture(true)
                : fetch.catchUp(nextPeriodic);
    }

    void takeOver(JobMove move) {
        CompletableFuture<?> told = stopFetching();
        standby.mayHaveTasks = true;
        AgentGateway known = agent;
        if (known != null) {
            standby.takeovers++;
            CompletableFuture<?> unused =
                    jobAgents
                            .control
                            .takeOver(
                                    move,
                                    standby.id,
                                    slots ->
                                            known.allocate(jobAgents.job.id, slots)
                                                    .thenCombine(
                                                            told, (allocated, done) -> allocated))
                            .exceptionally(this::leaveSlotsToFlink)
                            // Also those that came too late: the job takes them, or has them freed.
                            .thenCompose(moved -> known.offerSlots(jobAgents.job.id))
                            .handle(
                                    (done, failure) ->
                                            failure == null || leaveSlotsToFlink(failure))
                            .thenRunAsync(() -> standby.takeovers--, context.mainThread);
        }
    }

    /** If the agent does not hear this, it cleans up by itself. */
    void end() {
        ended = true;
        stopFetch();
        if (agent != null) {
            CompletableFuture<?> unused = agent.forget(jobAgents.job.id);
        }
    }

    private CompletableFuture<AgentGateway> introduce(Map<PodId, String> all) {
        CompletableFuture<?> told = jobAgents.tell(all);
        CompletableFuture<AgentGateway> connected = jobAgents.agentOf(standby.id, standby.address);
        if (model == null) {
            return expect(connected, new String[0])
                    .thenCompose(done -> told)
                    .thenCompose(done -> connected);
        }
        String leaversAddress = all.get(model);
        CompletableFuture<AgentGateway> leavers =
                leaversAddress == null
                        ? CompletableFuture.failedFuture(
                                new IllegalStateException("it has no slot of the job"))
                        : jobAgents.agentOf(model, leaversAddress);
        return leavers.thenCompose(AgentGateway::loadedClasses)
                .exceptionally(failure -> without("classes", failure, new String[0]))
                .thenCompose(names -> expect(connected, names))
                .thenCompose(
                        expected ->
                                leavers.thenCompose(from -> copyCode(from, connected.join(), 0))
                                        .exceptionally(
                                                failure ->
                                                        without("generated code", failure, false)))
                .thenCompose(copied -> told)
                .thenCompose(done -> connected);
    }

    private CompletableFuture<?> expect(
            CompletableFuture<AgentGateway> connected, String[] classes) {
        return connected.thenCompose(
                found ->
                        found.expect(
                                new ExpectedJob(
                                        jobAgents.job, context.cluster, context.tokens, classes)));
    }

    private CompletableFuture<Boolean> copyCode(AgentGateway from, AgentGateway to, int copied) {
        return from.generatedCode(jobAgents.job.id, copied)
                .thenCompose(
                        page ->
                                page.isEmpty()
                                        ? CompletableFuture.completedFuture(true)
                                        : to.compile(jobAgents.job.id, page)
                                                .thenCompose(
                                                        queued ->
                                                                copyCode(
                                                                        from,
                                                                        to,
                                                                        copied + page.size())));
    }

    private void introduced(@Nullable AgentGateway found, @Nullable Throwable failure) {
        agent = found;
        if (ended) {
            end();
        } else if (failure != null) {
            failedAt = context.now();
            context.say(
                    Reason.NO_WARM_STATE,
                    "%s cannot prepare for job %s, and downloads its state after the cutover: %s.",
                    standby.id.name(),
                    jobAgents.job.id,
                    MoveContext.causeOf(failure));
        }
    }

    private void stopFetch() {
        if (fetch != null) {
            fetch.stop();
            fetch = null;
        }
    }

    private <T> T without(String what, Throwable failure, T nothing) {
        LOG.info("{} does not pass its {} on: {}", model, what, MoveContext.causeOf(failure));
        return nothing;
    }

    private boolean leaveSlotsToFlink(Throwable failure) {
        LOG.warn(
                "{} could not take over the slots of job {}, so Flink places its tasks.",
                standby.id.name(),
                jobAgents.job.id,
                failure);
        return false;
    }
}
