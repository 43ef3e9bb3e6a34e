package dev.flinkpool.internals;

import static java.util.stream.Collectors.toSet;

import dev.flinkpool.plan.PodId;
import dev.flinkpool.plan.Slot;
import dev.flinkpool.plan.Standing;
import dev.flinkpool.plan.TaskPacking;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;
import org.apache.flink.runtime.checkpoint.CompletedCheckpointStats;
import org.apache.flink.runtime.checkpoint.TaskStateStats;
import org.apache.flink.runtime.clusterframework.types.AllocationID;
import org.apache.flink.runtime.executiongraph.ExecutionGraph;
import org.apache.flink.runtime.executiongraph.ExecutionJobVertex;
import org.apache.flink.runtime.scheduler.adaptive.JobSchedulingPlan;
import org.apache.flink.runtime.scheduler.adaptive.JobSchedulingPlan.SlotAssignment;
import org.apache.flink.runtime.scheduler.adaptive.allocator.VertexParallelism;
import org.apache.flink.runtime.scheduler.strategy.ExecutionVertexID;
import org.jspecify.annotations.Nullable;

/** Where the tasks of one graph's successor are to run. */
final class RescaleLayout {
    final ExecutionGraph graph;
    private final VertexParallelism parallelism;
    private final Map<AllocationID, Set<String>> tasks = new HashMap<>();

    /**
     * @param flinks the plan that Flink would follow
     * @param standings null to leave each group where Flink would put it
     */
    RescaleLayout(
            ExecutionGraph graph,
            List<Slot> slots,
            JobSchedulingPlan flinks,
            AllocatorProxy allocator,
            @Nullable Map<PodId, Standing> standings) {
        this.graph = graph;
        this.parallelism = flinks.getVertexParallelism();
        Map<String, Slot> slotsByTask = new HashMap<>();
        slots.forEach(slot -> slot.tasks().forEach(task -> slotsByTask.put(task, slot)));
        CompletedCheckpointStats checkpoint =
                Optional.ofNullable(graph.getCheckpointStatsSnapshot())
                        .map(stats -> stats.getHistory().getLatestCompletedCheckpoint())
                        .orElse(null);
        Map<Set<String>, Map<Slot, Long>> groups = new LinkedHashMap<>();
        for (SlotAssignment assignment : flinks.getSlotAssignments()) {
            Set<ExecutionVertexID> group = allocator.tasksOf(assignment);
            Set<String> names = group.stream().map(Object::toString).collect(toSet());
            Map<Slot, Long> sources = new HashMap<>();
            group.forEach(task -> addSources(task, checkpoint, slotsByTask, sources));
            groups.put(names, sources);
            tasks.put(assignment.getSlotInfo().getAllocationId(), names);
        }
        if (standings != null) {
            tasks.clear();
            TaskPacking.of(slots, groups, id -> standings.getOrDefault(id, Standing.PLAIN))
                    .forEach((slot, group) -> tasks.put(AllocationID.fromHexString(slot), group));
        }
    }

    int parallelismOf(ExecutionJobVertex vertex) {
        return parallelism.getParallelism(vertex.getJobVertexId());
    }

    /**
     * @param successor names the slot that has taken one's place
     */
    Map<AllocationID, Set<String>> tasks(UnaryOperator<AllocationID> successor) {
        Map<AllocationID, Set<String>> moved = new HashMap<>();
        tasks.forEach((slot, group) -> moved.put(successor.apply(slot), group));
        return moved;
    }

    private void addSources(
            ExecutionVertexID task,
            @Nullable CompletedCheckpointStats checkpoint,
            Map<String, Slot> slotsByTask,
            Map<Slot, Long> sources) {
        ExecutionJobVertex vertex =
                Objects.requireNonNull(graph.getJobVertex(task.getJobVertexId()));
        TaskStateStats state =
                checkpoint == null ? null : checkpoint.getTaskStateStats(task.getJobVertexId());
        // At least one, so that a task with no state stays where it is.
        long bytesPerKeyGroup =
                1 + (state == null ? 0 : state.getStateSize() / vertex.getMaxParallelism());
        KeyGroups owned =
                new KeyGroups(
                        vertex.getMaxParallelism(), parallelismOf(vertex), task.getSubtaskIndex());
        // Of two that are alike, the one with the same index finds its kept copy.
        owned.sharesAmong(vertex.getParallelism())
                .forEach(
                        (index, count) ->
                                Optional.ofNullable(
                                                slotsByTask.get(
                                                        vertex.getTaskVertices()[index]
                                                                .getID()
                                                                .toString()))
                                        .ifPresent(
                                                slot ->
                                                        sources.merge(
                                                                slot,
                                                                count * bytesPerKeyGroup
                                                                        + (index
                                                                                        == task
                                                                                                .getSubtaskIndex()
                                                                                ? 1
                                                                                : 0),
                                                                Long::sum)));
    }
}
