package dev.flinkpool.agent.warm;

import java.lang.reflect.Constructor;
import java.lang.reflect.Executable;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import org.apache.flink.api.common.JobID;
import org.apache.flink.kubernetes.pool.JobOutline;
import org.apache.flink.runtime.checkpoint.JobManagerTaskRestore;
import org.apache.flink.runtime.clusterframework.types.SlotID;
import org.apache.flink.runtime.execution.ExecutionState;
import org.apache.flink.runtime.execution.librarycache.LibraryCacheManager.ClassLoaderHandle;
import org.apache.flink.runtime.jobgraph.JobVertexID;
import org.apache.flink.runtime.rpc.MainThreadExecutable;
import org.apache.flink.runtime.state.TaskExecutorLocalStateStoresManager;
import org.apache.flink.runtime.state.TaskStateManagerImpl;
import org.apache.flink.runtime.taskexecutor.JobTable;
import org.apache.flink.runtime.taskexecutor.TaskExecutor;
import org.apache.flink.runtime.taskexecutor.TaskExecutorGateway;
import org.apache.flink.runtime.taskexecutor.slot.SlotOffer;
import org.apache.flink.runtime.taskexecutor.slot.TaskSlotTable;
import org.apache.flink.runtime.taskmanager.Task;
import org.apache.flink.util.UserCodeClassLoader;
import org.apache.flink.util.concurrent.FutureUtils;
import org.apache.flink.util.function.FunctionUtils;
import org.jspecify.annotations.Nullable;

/** The private members of the TaskManager that a warm move needs. */
public final class TaskExecutorAccess {
    /** Its constructor throws for the first that this Flink lacks. */
    static final class Members {
        final Field slots = field(TaskExecutor.class, "taskSlotTable");
        final Field jobs = field(TaskExecutor.class, "jobTable");
        final Field stateStores = field(TaskExecutor.class, "localStateStoresManager");
        final Field stateManager = field(Task.class, "taskStateManager");
        final Field loader = field(Task.class, "userCodeClassLoader");
        final Field restore = field(TaskStateManagerImpl.class, "jobManagerTaskRestore");
        final Method openJob = method("registerNewJobAndCreateServices");
        final Method closeUnusedJob = method("closeJobManagerConnectionIfNoAllocatedResources");
        final Method allocate = method("allocateSlotForJob");
        final Method persist = method("tryPersistAllocationSnapshot");
        final Method offer = method("offerSlotsToJobManager");
        final Constructor<?> allocation = persist.getParameterTypes()[0].getConstructors()[0];

        Members() throws ReflectiveOperationException {}

        private static Method method(String name) throws NoSuchMethodException {
            for (Method method : TaskExecutor.class.getDeclaredMethods()) {
                if (method.getName().equals(name)) {
                    method.setAccessible(true);
                    return method;
                }
            }
            throw new NoSuchMethodException("TaskExecutor." + name);
        }
    }

    private final TaskExecutor executor;
    private final Members members;

    TaskExecutorAccess(TaskExecutor executor, Members members) {
        this.executor = executor;
        this.members = members;
    }

    public static Field field(Class<?> owner, String name) throws NoSuchFieldException {
        Field field = owner.getDeclaredField(name);
        field.setAccessible(true);
        return field;
    }

    TaskExecutorLocalStateStoresManager stateStores() {
        return (TaskExecutorLocalStateStoresManager) read(members.stateStores, executor);
    }

    /** Call before the TaskManager starts. */
    void useStateStores(TaskExecutorLocalStateStoresManager stores) throws IllegalAccessException {
        members.stateStores.set(executor, stores);
    }

    /** Connects to the job's master, as for a first slot. */
    CompletableFuture<?> open(JobOutline job) {
        return onMainThread(
                () ->
                        jobs().getOrCreateJob(
                                        job.id,
                                        () -> (JobTable.JobServices) call(members.openJob, job)));
    }

    /** Empty until the job's master has accepted this TaskManager. */
    CompletableFuture<Optional<ClassLoaderHandle>> jarsOf(JobID job) {
        return onMainThread(
                () -> jobs().getConnection(job).map(JobTable.Connection::getClassLoaderHandle));
    }

    CompletableFuture<?> closeIfUnused(JobOutline job) {
        return onMainThread(() -> Optional.ofNullable(call(members.closeUnusedJob, job)));
    }

    /** As the ResourceManager's request would, but with no offer. */
    CompletableFuture<List<SlotOffer>> allocate(JobOutline job, List<SlotOffer> slots) {
        return onMainThread(
                () -> {
                    if (jobs().getConnection(job.id).isEmpty()) {
                        throw new IllegalStateException("it is not connected to the job's master");
                    }
                    SlotID any = SlotID.getDynamicSlotID(executor.getResourceID());
                    for (SlotOffer slot : slots) {
                        Object[] facts = {any, slot.getAllocationId(), slot.getResourceProfile()};
                        Object snapshot =
                                members.allocation.newInstance(
                                        argumentsOf(members.allocation, job, facts));
                        call(members.persist, job, snapshot);
                        call(members.allocate, job, facts);
                    }
                    return asAllocated(job.id, slots);
                });
    }

    CompletableFuture<?> offerSlots(JobOutline job) {
        return onMainThread(() -> Optional.ofNullable(call(members.offer, job)));
    }

    /** Every job that it knows, with the loader of its tasks if any has begun. */
    CompletableFuture<Map<JobID, Optional<ClassLoader>>> loaders() {
        return onMainThread(
                () ->
                        jobs().getJobs().stream()
                                .map(JobTable.Job::getJobId)
                                .collect(Collectors.toMap(job -> job, this::loaderOf)));
    }

    /** For that task's own thread. */
    Optional<Restore> restoreOf(JobID job, JobVertexID vertex, int index) {
        Thread caller = Thread.currentThread();
        return onMainThread(() -> tasksOf(job)).join().stream()
                .filter(task -> task.getExecutingThread().equals(caller))
                .filter(task -> task.getJobVertexId().equals(vertex))
                .filter(task -> task.getTaskInfo().getIndexOfThisSubtask() == index)
                .findAny()
                .map(this::restoreOf);
    }

    private Restore restoreOf(Task task) {
        var told = (JobManagerTaskRestore) read(members.restore, read(members.stateManager, task));

        return new Restore(
                told.getRestoreCheckpointId(),
                told.getTaskStateSnapshot(),
                task::getExecutionState);
    }

    private Optional<ClassLoader> loaderOf(JobID job) {
        return tasksOf(job).stream()
                .filter(task -> task.getExecutionState() == ExecutionState.RUNNING)
                .findAny()
                .map(task -> ((UserCodeClassLoader) read(members.loader, task)).asClassLoader());
    }

    private JobTable jobs() {
        return (JobTable) read(members.jobs, executor);
    }

    private TaskSlotTable<?> slotTable() {
        return (TaskSlotTable<?>) read(members.slots, executor);
    }

    private List<SlotOffer> asAllocated(JobID job, List<SlotOffer> wanted) {
        List<SlotOffer> offers = new ArrayList<>();
        slotTable()
                .getAllocatedSlots(job)
                .forEachRemaining(slot -> offers.add(slot.generateSlotOffer()));
        // Offers are equal if their allocation ids are.
        offers.retainAll(wanted);
        return offers;
    }

    private List<Task> tasksOf(JobID job) {
        List<Task> tasks = new ArrayList<>();
        slotTable().getTasks(job).forEachRemaining(task -> tasks.add((Task) task));
        return tasks;
    }

    private <T> CompletableFuture<T> onMainThread(Callable<T> step) {
        var thread = (MainThreadExecutable) executor.getSelfGateway(TaskExecutorGateway.class);
        return FutureUtils.supplyAsync(step::call, thread::runAsync);
    }

    private @Nullable Object call(Method method, JobOutline job, Object... more)
            throws ReflectiveOperationException {
        return method.invoke(executor, argumentsOf(method, job, more));
    }

    /** By type, since Flink 2.3 has put the application's id among the parameters. */
    private static Object[] argumentsOf(Executable target, JobOutline job, Object... more) {
        List<@Nullable Object> known = new ArrayList<>(Arrays.asList(more));
        known.addAll(Arrays.asList(job.id, job.application, job.masterAddress));
        return Arrays.stream(target.getParameterTypes())
                .map(type -> known.stream().filter(type::isInstance).findFirst().orElseThrow())
                .toArray();
    }

    private static Object read(Field field, Object owner) {
        return FunctionUtils.uncheckedFunction(field::get).apply(owner);
    }
}
