package dev.flinkpool.leader;

import dev.flinkpool.plan.LeaderExit;
import java.util.concurrent.CompletableFuture;
import org.apache.flink.kubernetes.pool.LeaderTransfer;

/** The driver, for as long as this JobManager leads. Any thread may call it. */
public interface Leader {
    /** The hold begins. From now on no job's failure uses a restart attempt. */
    void forgiveFailures();

    boolean hasForgivenAFailure();

    /** Whether an application's job has ended, and Flink is to delete the cluster for that. */
    boolean applicationHasEnded();

    /**
     * Call again whenever the news changes. It completes when the jobs are ready for a new leader.
     */
    CompletableFuture<LeaderTransfer> prepareToResign(LeaderExit news);
}
