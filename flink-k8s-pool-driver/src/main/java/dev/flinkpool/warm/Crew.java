package dev.flinkpool.warm;

import dev.flinkpool.internals.WarmControl;
import dev.flinkpool.plan.Reason;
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
import org.apache.flink.runtime.clusterframework.types.ResourceID;
import org.apache.flink.util.concurrent.FutureUtils;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Has all of a moving job's TaskManagers keep their state at hand, and reports what they restored.
 */
final class Crew {
    private static final Logger LOG = LoggerFactory.getLogger(Crew.class);
    private static final Duration RENEWAL = Duration.ofSeconds(AgentGateway.LEASE_SECONDS / 3);

    final WarmControl control;
    final JobOutline job;
    private final Workshop shop;
    private final Map<ResourceID, CompletableFuture<AgentGateway>> agents = new HashMap<>();
    private Instant toldAt;

    Crew(Workshop shop, WarmControl control, JobOutline job) {
        this.shop = shop;
        this.control = control;
        this.job = job;
        this.toldAt = shop.now();
    }

    CompletableFuture<AgentGateway> agentOf(ResourceID taskManager, String address) {
        return agents.compute(
                taskManager,
                (id, known) ->
                        known == null || known.isCompletedExceptionally()
                                ? shop.agentOf(address)
                                : known);
    }

    /** Completes when every TaskManager has been told, or has failed to answer. */
    CompletableFuture<?> tell(Map<ResourceID, String> taskManagers) {
        toldAt = shop.now();
        List<CompletableFuture<?>> answers = new ArrayList<>();
        taskManagers.forEach(
                (id, address) ->
                        answers.add(
                                agentOf(id, address)
                                        .thenCompose(
                                                agent -> agent.follow(job.id, job.usesRocksDb()))
                                        .handle((done, failure) -> noteSilence(id, failure))));
        return FutureUtils.waitForAll(answers);
    }

    /** Tells the TaskManagers that the job has now. */
    CompletableFuture<?> tellAll() {
        toldAt = shop.now();
        return control.taskManagers().thenComposeAsync(this::tell, shop.mainThread);
    }

    void renewIfDue() {
        if (shop.hasPassed(RENEWAL, toldAt)) {
            CompletableFuture<?> unused = tellAll();
        }
    }

    /**
     * A leaver no longer answers, and has restored nothing. An agent that is missed cleans up by
     * itself.
     */
    void finish() {
        List<CompletableFuture<RestoreTally>> tallies = new ArrayList<>();
        agents.values()
                .forEach(
                        connection ->
                                tallies.add(
                                        connection
                                                .thenCompose(agent -> agent.finish(job.id))
                                                .exceptionally(gone -> RestoreTally.NOTHING)));
        CompletableFuture<?> unused =
                FutureUtils.combineAll(tallies)
                        .thenApply(
                                all ->
                                        all.stream()
                                                .reduce(RestoreTally.NOTHING, RestoreTally::plus))
                        .thenAcceptAsync(this::report, shop.mainThread);
    }

    /** So that the report does not wait for a process that has gone. */
    void hasLeft(ResourceID leaver) {
        agents.remove(leaver);
    }

    private void report(RestoreTally tally) {
        if (tally.localBytes + tally.downloadedBytes > 0
                && !JobOutline.keepsStateRemote(job.stateBackend)) {
            shop.observer.fetchedAfterCutover(tally.downloadedBytes);
            shop.say(
                    Reason.STATE_RESTORED,
                    "Job %s found %s of its state on local disks, and downloaded %s after the cutover.%s",
                    job.id,
                    Workshop.mebibytes(tally.localBytes),
                    Workshop.mebibytes(tally.downloadedBytes),
                    tally.fallback.isEmpty()
                            ? ""
                            : " Flink downloaded a task's state itself, since "
                                    + tally.fallback
                                    + ".");
        }
    }

    private boolean noteSilence(ResourceID id, @Nullable Throwable failure) {
        if (failure != null && job.usesRocksDb()) {
            LOG.info(
                    "No agent answers on {}, so it may download the state of job {} again: {}",
                    id,
                    job.id,
                    Workshop.causeOf(failure));
        }
        return true;
    }
}
