package org.apache.flink.kubernetes.pool;

import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.apache.flink.api.common.JobID;
import org.apache.flink.runtime.messages.Acknowledge;
import org.apache.flink.runtime.rpc.RpcGateway;
import org.apache.flink.runtime.taskexecutor.slot.SlotOffer;
import org.jspecify.annotations.NullMarked;

/**
 * What the driver may ask of an agent while a job moves. An agent that hears nothing of a job for
 * {@link #LEASE_SECONDS} ends all that it does for it. A TaskManager that is no standby may have an
 * earlier jar's agent, so what is asked of those may only be added to.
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
     * @param keepCopies whether RocksDB's checkpoints should also stay on the local disk
     */
    CompletableFuture<Acknowledge> follow(JobID job, boolean keepCopies);

    /**
     * After {@link #follow}: write the heap's checkpoints to the local disk too, if they fit there.
     */
    CompletableFuture<Acknowledge> copyHeap(JobID job);

    /** Ends all that it does for the job. */
    CompletableFuture<RestoreTally> finish(JobID job);

    /** For a standby: connect to the job's master, and warm the JVM up. */
    CompletableFuture<Acknowledge> expect(ExpectedJob job);

    /**
     * For a leaver: the classes that SQL has generated for the job, as names by source. Each page
     * fits a message, and the last is empty.
     *
     * @param skip how many the earlier pages have had
     */
    CompletableFuture<Map<String, String>> generatedCode(JobID job, int skip);

    /** For a standby: compile one such page, as a part of the warm-up. */
    CompletableFuture<Acknowledge> compile(JobID job, Map<String, String> namesBySource);

    /** Fetches these files from checkpoint storage, and drops all others. */
    CompletableFuture<Acknowledge> fetch(JobID job, List<StateFile> files, long bytesPerSecond);

    /** Answers as soon as nothing is left to do, and otherwise after a moment. */
    CompletableFuture<StandbyProgress> progress(JobID job);

    /** Allocates the slots, but does not offer them. It answers with their numbers here. */
    CompletableFuture<List<SlotOffer>> allocate(JobID job, List<SlotOffer> slots);

    CompletableFuture<Acknowledge> offerSlots(JobID job);

    /** Undoes {@link #expect} and {@link #fetch}. A job that has slots here keeps them. */
    CompletableFuture<Acknowledge> forget(JobID job);
}
