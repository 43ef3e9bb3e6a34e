package dev.flinkpool.leader;

import dev.flinkpool.kube.JobManagerPods;
import dev.flinkpool.plan.LeaderExit;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.ObjectMeta;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Pod;
import org.jspecify.annotations.Nullable;

/** Decides what a leader that has got SIGTERM has to wait for, and until when. */
final class LeaderHold {

    /** GKE's node shutdown leaves a pod 15 s. */
    private static final Duration STOP_WINDOW = Duration.ofSeconds(12);

    /** Kubernetes' default, for as long as the API server has not told the pod's own. */
    private static final Duration USUAL_GRACE = Duration.ofSeconds(30);

    /** A pod that has just gone counts against a quota for a moment more. */
    private static final Duration QUOTA_PATIENCE = Duration.ofSeconds(5);

    /** A drain evicts a node's pods one after another, so a standby's turn may be next. */
    private static final Duration NEXT_EVICTION = Duration.ofSeconds(1);

    /** The operator asks for a savepoint's result every 10 s. */
    private static final Duration CLIENT_PATIENCE = Duration.ofSeconds(15);

    private final Instant since;
    private final Duration timeout;
    private final boolean hasFixedHostPort;
    private @Nullable JobManagerPods pods;
    private Instant seenAt = Instant.MIN;
    private Instant lastOperation;
    private Instant clientsServedAt;
    private boolean awaitsClient;

    /**
     * @param hasFixedHostPort whether a JobManager on the same node could not listen while this one
     *     runs
     */
    LeaderHold(Instant since, Duration timeout, boolean hasFixedHostPort) {
        this.hasFixedHostPort = hasFixedHostPort;
        this.since = since;
        this.timeout = timeout;
        this.lastOperation = since;
        this.clientsServedAt = since;
    }

    /** It goes on from the last answer, however old. */
    void see(JobManagerPods latest, Instant askedAt) {
        pods = latest;
        seenAt = askedAt;
    }

    /** The next leader would know nothing of a result that a client is about to fetch. */
    void seeClients(boolean operationIsUnderWay, boolean resultIsUnfetched, Instant now) {
        if (operationIsUnderWay) {
            lastOperation = now;
        }
        awaitsClient = resultIsUnfetched && now.isBefore(lastOperation.plus(CLIENT_PATIENCE));
        if (awaitsClient) {
            clientsServedAt = now;
        }
    }

    /** For a leader whose last job has ended, as by a stop. */
    boolean awaitsClient(Instant now) {
        return awaitsClient && now.isBefore(deadline());
    }

    /** Whether the JobManager at this address is known not to be leaving too. */
    boolean stays(String podAddress) {
        return pods != null && seenAt.isAfter(since.plus(NEXT_EVICTION)) && pods.stays(podAddress);
    }

    /** Whether no JobManager is to follow, as in a deletion or the operator's upgrade. */
    boolean clusterIsEnding() {
        return pods != null && pods.clusterIsEnding();
    }

    Instant deadline() {
        Instant end =
                pods == null
                        ? since.plus(USUAL_GRACE)
                        : pods.ownIfDeleted()
                                .map(Pod::getMetadata)
                                .map(this::endOfGrace)
                                .orElse(since.plus(STOP_WINDOW));
        return Collections.min(List.of(end.minus(LeaderExit.EXIT_MARGIN), since.plus(timeout)));
    }

    /**
     * Empty if it is to go at once.
     *
     * @param isCalled whether any JobManager with this jar is calling
     * @param standbySince since when one that {@link #stays} has been calling
     */
    Optional<LeaderExit> news(
            boolean isCalled,
            @Nullable Instant standbySince,
            @Nullable Instant readySince,
            boolean aJobHasFailed) {
        if (clusterIsEnding() || (!isCalled && isInTheWay())) {
            return Optional.empty();
        }
        String whyNoSuccessor =
                aJobHasFailed
                        ? "a job failed while it was held, perhaps for that reason"
                        : isCalled ? "" : whyNoneCanCome();
        Instant prepared =
                readySince == null || awaitsClient
                        ? null
                        : Collections.max(List.of(readySince, clientsServedAt));
        return Optional.of(
                LeaderExit.of(
                        since,
                        deadline(),
                        standbySince,
                        prepared,
                        whyNoSuccessor,
                        aJobHasFailed,
                        pods != null && pods.sidecarIsStopping()));
    }

    private boolean isInTheWay() {
        return pods != null
                && (pods.isRollingOut() || (hasFixedHostPort && pods.successorSharesItsNode()));
    }

    private String whyNoneCanCome() {
        if (pods != null && pods.ownIfDeleted().isEmpty()) {
            return "a stop with no deletion starts no other JobManager";
        }
        return pods != null
                        && pods.successorIsRefused()
                        && seenAt.isAfter(since.plus(QUOTA_PATIENCE))
                ? "no pod is made for another JobManager until this one has gone"
                : "";
    }

    /** The API server's clock may be ahead of ours. */
    private Instant endOfGrace(ObjectMeta pod) {
        return Collections.min(
                List.of(
                        Instant.parse(pod.getDeletionTimestamp()),
                        since.plusSeconds(pod.getDeletionGracePeriodSeconds())));
    }
}
