package dev.flinkpool.jobs;

import dev.flinkpool.internals.WarmControl;
import dev.flinkpool.plan.PodId;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.apache.flink.kubernetes.pool.AgentGateway;
import org.apache.flink.kubernetes.pool.JobOutline;
import org.apache.flink.kubernetes.pool.RestoreTally;
import org.apache.flink.util.concurrent.FutureUtils;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Has all of a moving job's TaskManagers keep their state at hand, and asks what they restored. */
final class JobAgents {
    private static final Logger LOG = LoggerFactory.getLogger(JobAgents.class);
    private static final Duration RENEWAL = Duration.ofSeconds(AgentGateway.LEASE_SECONDS / 3);

    final WarmControl control;
    final JobOutline job;
    private final MoveContext context;
    private final Map<PodId, CompletableFuture<AgentGateway>> agents = new HashMap<>();
    private Instant toldAt;

    JobAgents(MoveContext context, WarmControl control, JobOutline job) {
        this.context = context;
        this.control = control;
        this.job = job;
        this.toldAt = context.now();
    }

    CompletableFuture<AgentGateway> agentOf(PodId taskManager, String address) {
        return agents.compute(
                taskManager,
                (id, known) ->
                        known == null || known.isCompletedExceptionally()
                                ? context.agentOf(address)
                                : known);
    }

    /** Completes when every TaskManager has been told, or has failed to answer. */
    CompletableFuture<?> tell(Map<PodId, String> taskManagers) {
        toldAt = context.now();
        List<CompletableFuture<?>> answers = new ArrayList<>();
        taskManagers.forEach(
                (id, address) ->
                        answers.add(
                                agentOf(id, address)
                                        .thenCompose(this::follow)
                                        .handle((done, failure) -> noteSilence(id, failure))));
        return FutureUtils.waitForAll(answers);
    }

    /** Tells the TaskManagers that the job has now. */
    CompletableFuture<?> tellAll() {
        toldAt = context.now();
        return control.taskManagers().thenComposeAsync(this::tell, context.mainThread);
    }

    void renewIfDue() {
        if (context.hasPassed(RENEWAL, toldAt)) {
            CompletableFuture<?> unused = tellAll();
        }
    }

    /**
     * A leaver no longer answers, and has restored nothing. An agent that is missed cleans up by
     * itself.
     */
    CompletableFuture<RestoreTally> finish() {
        List<CompletableFuture<RestoreTally>> tallies = new ArrayList<>();
        agents.values()
                .forEach(
                        connection ->
                                tallies.add(
                                        connection
                                                .thenCompose(agent -> agent.finish(job.id))
                                                .exceptionally(gone -> RestoreTally.NOTHING)));
        return FutureUtils.combineAll(tallies)
                .thenApply(
                        all ->
                                all.stream()
                                        .filter(
                                                any ->
                                                        !JobOutline.keepsStateRemote(
                                                                job.stateBackend))
                                        .reduce(RestoreTally.NOTHING, RestoreTally::plus));
    }

    /** So that the report does not wait for a process that has gone. */
    void hasLeft(PodId leaver) {
        agents.remove(leaver);
    }

    private CompletableFuture<?> follow(AgentGateway agent) {
        CompletableFuture<?> followed = agent.follow(job.id, job.usesRocksDb());
        return job.usesHeap() ? followed.thenCompose(done -> agent.copyHeap(job.id)) : followed;
    }

    private boolean noteSilence(PodId id, @Nullable Throwable failure) {
        if (failure != null && job.restoresLocally()) {
            LOG.info(
                    "No agent answers on {}, so it may download the state of job {} again: {}",
                    id.name(),
                    job.id,
                    MoveContext.causeOf(failure));
        }
        return true;
    }
}
