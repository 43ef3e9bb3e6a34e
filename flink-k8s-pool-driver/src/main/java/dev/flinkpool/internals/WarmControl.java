package dev.flinkpool.internals;

import dev.flinkpool.plan.JobMove;
import dev.flinkpool.plan.Layout;
import dev.flinkpool.plan.PodId;
import dev.flinkpool.plan.Slot;
import java.io.Serializable;
import java.lang.reflect.Method;
import java.net.URL;
import java.time.Duration;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Function;
import java.util.function.ToIntFunction;
import org.apache.flink.kubernetes.pool.JobOutline;
import org.apache.flink.runtime.blob.PermanentBlobKey;
import org.apache.flink.runtime.checkpoint.CheckpointCoordinator;
import org.apache.flink.runtime.checkpoint.CompletedCheckpoint;
import org.apache.flink.runtime.clusterframework.types.AllocationID;
import org.apache.flink.runtime.clusterframework.types.ResourceID;
import org.apache.flink.runtime.executiongraph.DefaultExecutionGraph;
import org.apache.flink.runtime.executiongraph.ExecutionGraph;
import org.apache.flink.runtime.executiongraph.ExecutionJobVertex;
import org.apache.flink.runtime.executiongraph.JobInformation;
import org.apache.flink.runtime.jobmaster.JobMaster;
import org.apache.flink.runtime.jobmaster.RpcTaskManagerGateway;
import org.apache.flink.runtime.scheduler.SchedulerNG;
import org.apache.flink.runtime.taskexecutor.TaskExecutorGateway;
import org.apache.flink.runtime.taskexecutor.slot.SlotOffer;
import org.apache.flink.runtime.taskmanager.TaskManagerLocation;
import org.apache.flink.util.concurrent.FutureUtils;
import org.jspecify.annotations.Nullable;

/**
 * What it takes of one job's master to prepare a standby, and to put the leaver's tasks there. Its
 * methods may be called from any thread, and do their work on the JobMaster's.
 */
public final class WarmControl {
    static final class Members {
        final ClosedSlots.Members slots;
        final HiddenField<Map<ResourceID, ?>> taskManagers;
        final PeriodicCheckpoints periodic = new PeriodicCheckpoints();
        final TaskPlacement.Members places = new TaskPlacement.Members();
        final HiddenField<JobInformation> job =
                new HiddenField<>(
                        DefaultExecutionGraph.class, "jobInformation", JobInformation.class);

        final Class<?> registration =
                Class.forName(JobMaster.class.getPackageName() + ".TaskManagerRegistration");
        final HiddenField<TaskManagerLocation> location =
                new HiddenField<>(registration, "taskManagerLocation", TaskManagerLocation.class);
        final HiddenField<TaskExecutorGateway> gateway =
                new HiddenField<>(registration, "taskExecutorGateway", TaskExecutorGateway.class);

        /** By name, since they return types of a Guava whose package changes with each Flink. */
        final Method jars = JobInformation.class.getMethod("getRequiredJarFileBlobKeys");

        final Method classPath = JobInformation.class.getMethod("getRequiredClasspathURLs");

        /** Flink has it from 2.3 on. */
        final Optional<Method> application =
                Arrays.stream(JobInformation.class.getMethods())
                        .filter(method -> method.getName().equals("getApplicationId"))
                        .findAny();

        Members(ClosedSlots.Members slots, HiddenField<Map<ResourceID, ?>> taskManagers)
                throws ReflectiveOperationException {
            this.slots = slots;
            this.taskManagers = taskManagers;
        }
    }

    private final JobMaster master;
    final TaskPlacement places;
    private final Scheduling scheduling;
    private final Executor mainThread;
    private final Members members;
    private @Nullable SlotReplacement replacement;

    WarmControl(
            JobMaster master,
            SchedulerNG scheduler,
            Scheduling scheduling,
            Executor mainThread,
            Members members) {
        this.master = master;
        this.places =
                new TaskPlacement(
                        scheduler, scheduling, members.slots.poolOf(master), members.places);
        this.scheduling = scheduling;
        this.mainThread = mainThread;
        this.members = members;
    }

    /** From now on a restart puts each task back on its slot, whatever its cause. */
    public void keepPlaces() {
        mainThread.execute(places::keep);
    }

    /** The move is over, so Flink places tasks as before. */
    public void forgetPlaces() {
        mainThread.execute(places::end);
    }

    /** Empty while the job is not running. */
    public CompletableFuture<Optional<JobOutline>> outline() {
        return FutureUtils.supplyAsync(
                () -> {
                    Optional<ExecutionGraph> graph = scheduling.runningGraph();
                    return graph.isEmpty() ? Optional.empty() : Optional.of(outline(graph.get()));
                },
                mainThread);
    }

    /** The RPC address of each TaskManager that has a slot of the job. A lost standby has none. */
    public CompletableFuture<Map<PodId, String>> taskManagers() {
        return CompletableFuture.supplyAsync(this::addresses, mainThread);
    }

    Map<PodId, String> addresses() {
        Map<PodId, String> addresses = new HashMap<>();
        for (ResourceID id : members.taskManagers.get(master).keySet()) {
            if (members.slots.poolOf(master).containsSlots(id)) {
                addresses.put(PodIds.of(id), members.gateway.get(connected(id)).getAddress());
            }
        }
        return addresses;
    }

    /**
     * Empty if no later checkpoint has completed, or if the job has no graph that takes any.
     *
     * @param blockable for the coordinator's lock, which is held while a checkpoint is stored
     */
    public CompletableFuture<Optional<StateFiles>> filesFor(
            JobMove move, PodId standby, long knownCheckpoint, Executor blockable) {
        return coordinator()
                .thenCompose(
                        coordinator ->
                                FutureUtils.supplyAsync(() -> latestOf(coordinator), blockable))
                .thenApplyAsync(
                        latest ->
                                latest.filter(it -> it.getCheckpointID() != knownCheckpoint)
                                        .flatMap(it -> filesOf(it, move, standby)),
                        mainThread);
    }

    /**
     * Call just before a checkpoint that is to stand in for the next periodic one. It returns the
     * time until the one after that.
     */
    public CompletableFuture<Duration> restartCheckpointInterval(Executor blockable) {
        return coordinator()
                .thenCompose(
                        found ->
                                FutureUtils.supplyAsync(
                                        () ->
                                                found.isEmpty()
                                                        ? Duration.ZERO
                                                        : members.periodic.restart(found.get()),
                                        blockable));
    }

    /**
     * Gives the job the slots that the layout has on this standby. Call it in the same step as
     * {@link JobControl#vacate}, after that.
     *
     * @param allocate has the standby allocate the slots. It must offer them afterwards
     * @return false if the job has no task to move
     */
    public CompletableFuture<Boolean> takeOver(
            JobMove move,
            PodId standby,
            Function<List<SlotOffer>, CompletableFuture<List<SlotOffer>>> allocate) {
        return CompletableFuture.completedFuture(move)
                .thenComposeAsync(same -> replace(move, standby, allocate), mainThread);
    }

    /** For the next leader: one task for each slot of the layout. */
    public CompletableFuture<Map<AllocationID, String>> places(JobMove move) {
        return CompletableFuture.supplyAsync(
                () -> {
                    Map<AllocationID, String> tasks = new HashMap<>();
                    for (Slot target : layoutOf(move).targets().values()) {
                        target.tasks()
                                .forEach(
                                        task ->
                                                tasks.put(
                                                        places.successorOf(
                                                                TaskPlacement.idOf(target)),
                                                        task));
                    }
                    return tasks;
                },
                mainThread);
    }

    private CompletableFuture<Boolean> replace(
            JobMove move,
            PodId standby,
            Function<List<SlotOffer>, CompletableFuture<List<SlotOffer>>> allocate) {
        SlotReplacement current = replacement;
        if (current == null || current.hasEnded()) {
            return CompletableFuture.completedFuture(false);
        }
        Object registration = connected(PodIds.toFlink(standby));
        var gateway =
                new RpcTaskManagerGateway(
                        members.gateway.get(registration), master.getFencingToken());
        return current.replace(
                        move, members.location.get(registration), gateway, allocate, mainThread)
                .thenApply(done -> true);
    }

    SlotReplacement beginReplacement() {
        replacement =
                new SlotReplacement(
                        members.slots.serviceOf(master),
                        members.slots.poolOf(master),
                        scheduling,
                        places);
        return replacement;
    }

    private CompletableFuture<Optional<CheckpointCoordinator>> coordinator() {
        return CompletableFuture.supplyAsync(
                () -> scheduling.latestGraph().map(ExecutionGraph::getCheckpointCoordinator),
                mainThread);
    }

    /** During a cutover the leavers' slots may be gone already. */
    private Layout layoutOf(JobMove move) {
        return new Layout(
                move,
                replacement == null || replacement.hasEnded()
                        ? places.slots()
                        : replacement.slotsBefore);
    }

    private Object connected(ResourceID id) {
        Object found = members.taskManagers.get(master).get(id);
        if (found == null) {
            throw new IllegalStateException(id + " is not connected to the job's master");
        }
        return found;
    }

    private Optional<StateFiles> filesOf(
            CompletedCheckpoint checkpoint, JobMove move, PodId standby) {
        Map<String, String> slotsByTask = new HashMap<>();
        for (Slot slot : layoutOf(move).arrivingAt(standby).values()) {
            slot.tasks().forEach(task -> slotsByTask.put(task, slot.id()));
        }
        ToIntFunction<ExecutionJobVertex> parallelism =
                vertex ->
                        places.rescale()
                                .map(next -> next.parallelismOf(vertex))
                                .orElseGet(vertex::getParallelism);
        return scheduling
                .latestGraph()
                .map(it -> new StateFiles(checkpoint, it, parallelism, slotsByTask));
    }

    private static Optional<CompletedCheckpoint> latestOf(
            Optional<CheckpointCoordinator> coordinator) throws Exception {
        return coordinator.isEmpty()
                ? Optional.empty()
                : coordinator.get().getSuccessfulCheckpoints().stream()
                        .reduce((earlier, later) -> later);
    }

    @SuppressWarnings("unchecked") // Their names say what they hold.
    private JobOutline outline(ExecutionGraph graph) throws ReflectiveOperationException {
        JobInformation job = members.job.get(graph);
        Optional<?> application =
                members.application.isEmpty()
                        ? Optional.empty()
                        : (Optional<?>) members.application.get().invoke(job);
        return new JobOutline(
                job.getJobId(),
                (Serializable) application.orElse(null),
                master.getAddress(),
                (Collection<PermanentBlobKey>) members.jars.invoke(job),
                (Collection<URL>) members.classPath.invoke(job),
                graph.getStateBackendName().orElse(""));
    }
}
