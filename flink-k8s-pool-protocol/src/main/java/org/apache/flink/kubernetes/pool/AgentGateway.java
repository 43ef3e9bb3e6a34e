package org.apache.flink.kubernetes.pool;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.flink.api.common.JobID;
import org.apache.flink.runtime.messages.Acknowledge;
import org.apache.flink.runtime.rpc.RpcGateway;
import org.apache.flink.runtime.state.StreamStateHandle;
import org.apache.flink.runtime.taskexecutor.slot.SlotOffer;
import org.jspecify.annotations.NullMarked;

/**
 * What the driver may ask of an agent while a job moves. An agent that hears nothing of a job for
 * {@link #LEASE_SECONDS} ends all that it does for it. A driver meets the agents of earlier jars,
 * so methods, and the fields of their arguments, may only be added.
 */
@NullMarked
public interface AgentGateway extends RpcGateway {
    /** Its name in the TaskManager's RPC service. */
    String ENDPOINT = "flink-k8s-pool-agent";

    int LEASE_SECONDS = 60;

    /** For a leaver: the names of the classes that its standby will need. */
    CompletableFuture<String[]> loadedClasses();

    /**
     * For each TaskManager of the job: tally what its tasks restore.
     *
     * @param keepCopies whether checkpoints should also stay on the local disk
     */
    CompletableFuture<Acknowledge> follow(JobID job, boolean keepCopies);

    /** Ends all that it does for the job. */
    CompletableFuture<RestoreTally> finish(JobID job);

    /** For a standby: connect to the job's master, and warm the JVM up. */
    CompletableFuture<Acknowledge> expect(ExpectedJob job);

    /** Fetches these files from checkpoint storage, and drops all others. */
    CompletableFuture<Acknowledge> fetch(
            JobID job, List<StreamStateHandle> files, long bytesPerSecond);

    /** Answers as soon as nothing is left to do, and otherwise after a moment. */
    CompletableFuture<StandbyProgress> progress(JobID job);

    /** Allocates the slots, but does not offer them. It answers with their numbers here. */
    CompletableFuture<List<SlotOffer>> allocate(JobID job, List<SlotOffer> slots);

    CompletableFuture<Acknowledge> offerSlots(JobID job);

    /** Undoes {@link #expect} and {@link #fetch}. A job that has slots here keeps them. */
    CompletableFuture<Acknowledge> forget(JobID job);
}
