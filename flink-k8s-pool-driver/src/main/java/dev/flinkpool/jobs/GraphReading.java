package dev.flinkpool.jobs;

import dev.flinkpool.plan.Recovery;
import java.time.Instant;
import java.util.Collections;
import java.util.HashSet;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.flink.api.common.JobStatus;
import org.apache.flink.kubernetes.pool.JobOutline;
import org.apache.flink.runtime.execution.ExecutionState;
import org.apache.flink.runtime.executiongraph.AccessExecutionGraph;
import org.apache.flink.runtime.executiongraph.AccessExecutionVertex;
import org.apache.flink.runtime.jobgraph.JobType;
import org.apache.flink.runtime.taskmanager.TaskManagerLocation;

/** What one copy of an execution graph says about where a job runs, and since when. */
final class GraphReading {
    private final Instant askedAt;
    private final Set<String> podsInUse = new HashSet<>();
    private final boolean running;
    private final boolean stateIsRemote;
    private int tasks;
    private Recovery ofTheLastTask = Recovery.PENDING;

    GraphReading(AccessExecutionGraph graph, Instant askedAt) {
        this.askedAt = askedAt;
        stateIsRemote =
                graph.getStateBackendName().filter(JobOutline::keepsStateRemote).isPresent();
        int waiting = 0;
        long lastStart = Long.MIN_VALUE;
        for (AccessExecutionVertex task : graph.getAllExecutionVertices()) {
            tasks++;
            if (task.getExecutionState() == ExecutionState.RUNNING) {
                if (task.getStateTimestamp(ExecutionState.RUNNING) > lastStart) {
                    lastStart = task.getStateTimestamp(ExecutionState.RUNNING);
                    ofTheLastTask =
                            Recovery.running(
                                    Stream.of(
                                                    ExecutionState.DEPLOYING,
                                                    ExecutionState.INITIALIZING,
                                                    ExecutionState.RUNNING)
                                            .map(
                                                    state ->
                                                            Instant.ofEpochMilli(
                                                                    task.getStateTimestamp(state)))
                                            .toArray(Instant[]::new));
                }
                TaskManagerLocation location = task.getCurrentAssignedResourceLocation();
                if (location != null) {
                    podsInUse.add(location.getResourceID().getMetadata());
                }
            } else if (task.getExecutionState() != ExecutionState.FINISHED) {
                waiting++;
            }
        }
        // A batch job's later stages always wait.
        running =
                graph.getState() == JobStatus.RUNNING
                        && !podsInUse.isEmpty()
                        && (waiting == 0 || graph.getJobType() == JobType.BATCH);
    }

    int tasks() {
        return tasks;
    }

    /** One TaskManager's even share. ForSt leaves its state in checkpoint storage. */
    long shareOf(long stateBytes) {
        return stateIsRemote ? 0 : stateBytes / Math.max(1, podsInUse.size());
    }

    /** A task that still seems to run on a lost worker shows that Flink has yet to notice. */
    Recovery recovery(Set<String> gone, Instant since) {
        return running && !askedAt.isBefore(since) && Collections.disjoint(podsInUse, gone)
                ? ofTheLastTask
                : Recovery.PENDING;
    }
}
