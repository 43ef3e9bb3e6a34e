package dev.flinkpool.warm;

import dev.flinkpool.plan.Readiness;
import dev.flinkpool.plan.Reason;
import java.time.Instant;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.apache.flink.kubernetes.pool.AgentGateway;
import org.apache.flink.kubernetes.pool.ExpectedJob;
import org.apache.flink.runtime.clusterframework.types.ResourceID;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Gets one standby ready for one job, and gives it its leaver's slots at the cutover. */
final class Preparation {
    private static final Logger LOG = LoggerFactory.getLogger(Preparation.class);

    private final ResourceID standby;
    private final Workshop shop;
    private final Crew crew;
    private ResourceID leaver;
    private @Nullable AgentGateway agent;
    private @Nullable Fetch fetch;
    private @Nullable Instant failedAt;
    private boolean ended;

    Preparation(Workshop shop, Crew crew, ResourceID leaver, Standby booted) {
        this.shop = shop;
        this.crew = crew;
        this.leaver = leaver;
        this.standby = booted.id;
        CompletableFuture<?> unused =
                crew.control
                        .taskManagers()
                        .thenComposeAsync(all -> introduce(all, booted.address), shop.mainThread)
                        .whenCompleteAsync(this::introduced, shop.mainThread);
    }

    boolean isFor(ResourceID taskManager) {
        return leaver.getStringWithMetadata().equals(taskManager.getStringWithMetadata());
    }

    /** Call in each pass until the cutover. An evicted leaver may take another's standby. */
    Readiness advance(ResourceID currentLeaver) {
        if (!isFor(currentLeaver)) {
            leaver = currentLeaver;
            stopFetch();
        }
        if (fetch == null && agent != null) {
            fetch = new Fetch(shop, crew, agent, leaver);
        }
        return fetch == null ? Readiness.of(failedAt, "") : fetch.advance();
    }

    CompletableFuture<?> catchUp() {
        return fetch == null ? CompletableFuture.completedFuture(true) : fetch.catchUp();
    }

    /** Never fails. It completes once the standby's slots are as they will stay. */
    CompletableFuture<?> takeOver() {
        stopFetch();
        AgentGateway known = agent;
        if (known == null) {
            return CompletableFuture.completedFuture(true);
        }
        return crew.control
                .takeOver(leaver, standby, slots -> known.allocate(crew.job.id, slots))
                .exceptionally(this::leaveSlotsToFlink)
                // Also those that came too late: the job takes them, or has them freed.
                .thenCompose(moved -> known.offerSlots(crew.job.id))
                .handle((done, failure) -> failure == null || leaveSlotsToFlink(failure));
    }

    /** If the agent does not hear this, it cleans up by itself. */
    void end() {
        ended = true;
        stopFetch();
        if (agent != null) {
            CompletableFuture<?> unused = agent.forget(crew.job.id);
        }
    }

    private CompletableFuture<AgentGateway> introduce(Map<ResourceID, String> all, String address) {
        CompletableFuture<?> told = crew.tell(all);
        String leaversAddress = all.get(leaver);
        CompletableFuture<String[]> classes =
                leaversAddress == null
                        ? CompletableFuture.completedFuture(new String[0])
                        : crew.agentOf(leaver, leaversAddress)
                                .thenCompose(AgentGateway::loadedClasses)
                                .exceptionally(this::loadNoClasses);
        CompletableFuture<AgentGateway> connected = crew.agentOf(standby, address);
        return classes.thenApply(
                        names -> new ExpectedJob(crew.job, shop.cluster, shop.tokens, names))
                .thenCompose(job -> connected.thenCompose(found -> found.expect(job)))
                .thenCompose(expected -> told)
                .thenCompose(done -> connected);
    }

    private void introduced(@Nullable AgentGateway found, @Nullable Throwable failure) {
        agent = found;
        if (ended) {
            end();
        } else if (failure != null) {
            failedAt = shop.now();
            shop.say(
                    Reason.NO_WARM_STATE,
                    "The standby %s cannot prepare for job %s, and downloads its state after the cutover: %s.",
                    standby,
                    crew.job.id,
                    Workshop.causeOf(failure));
        }
    }

    private void stopFetch() {
        if (fetch != null) {
            fetch.stop();
            fetch = null;
        }
    }

    private String[] loadNoClasses(Throwable failure) {
        LOG.info("{} does not say which classes it uses: {}", leaver, Workshop.causeOf(failure));
        return new String[0];
    }

    private boolean leaveSlotsToFlink(Throwable failure) {
        LOG.warn(
                "{} could not take over the slots of job {}, so Flink places its tasks.",
                standby,
                crew.job.id,
                failure);
        return false;
    }
}
