package dev.flinkpool.internals;

import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpool.agent.warm.WarmEndpoint;
import java.io.File;
import java.io.IOException;
import java.lang.reflect.Field;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.flink.api.common.JobID;
import org.apache.flink.api.common.JobStatus;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.connector.datagen.source.DataGeneratorSource;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.kubernetes.pool.AgentGateway;
import org.apache.flink.kubernetes.pool.ExpectedJob;
import org.apache.flink.kubernetes.pool.JobOutline;
import org.apache.flink.runtime.clusterframework.types.AllocationID;
import org.apache.flink.runtime.clusterframework.types.ResourceID;
import org.apache.flink.runtime.dispatcher.DispatcherGateway;
import org.apache.flink.runtime.entrypoint.ClusterInformation;
import org.apache.flink.runtime.execution.ExecutionState;
import org.apache.flink.runtime.executiongraph.AccessExecutionGraph;
import org.apache.flink.runtime.executiongraph.AccessExecutionVertex;
import org.apache.flink.runtime.highavailability.HighAvailabilityServices;
import org.apache.flink.runtime.jobgraph.JobGraph;
import org.apache.flink.runtime.jobgraph.JobResourceRequirements;
import org.apache.flink.runtime.jobgraph.SavepointRestoreSettings;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.runtime.minicluster.MiniClusterConfiguration;
import org.apache.flink.runtime.minicluster.RpcServiceSharing;
import org.apache.flink.runtime.rpc.RpcService;
import org.apache.flink.runtime.rpc.RpcSystem;
import org.apache.flink.runtime.taskexecutor.TaskExecutor;
import org.apache.flink.runtime.taskexecutor.slot.TaskSlotTable;
import org.apache.flink.runtime.util.LeaderRetrievalUtils;
import org.apache.flink.runtime.webmonitor.retriever.impl.RpcGatewayRetriever;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.JsonNode;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.ObjectMapper;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.util.Reference;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;

/**
 * A job, by default on two TaskManagers of one slot, in a real Flink of its own inside this JVM.
 */
final class MiniJob implements AutoCloseable {
    /** Loading it takes longer than starting a cluster. */
    private static final RpcSystem RPC = RpcSystem.load();

    private static final Map<String, String> CLUSTER =
            Map.of(
                    "rest.bind-address", "127.0.0.1",
                    "rest.address", "127.0.0.1",
                    "rest.bind-port", "0",
                    "taskmanager.bind-host", "127.0.0.1",
                    "jobmanager.bind-host", "127.0.0.1",
                    "web.refresh-interval", "1",
                    "metrics.reporter.test.factory.class", RestartGauge.class.getName());

    /** What a test may choose before the job starts. */
    static final class Setup {
        final Map<String, String> cluster = new HashMap<>(CLUSTER);
        final Map<String, String> job =
                new HashMap<>(
                        Map.of(
                                "execution.checkpointing.interval",
                                "1000h",
                                // Or Flink 2.3 takes one at the start.
                                "execution.checkpointing.min-pause",
                                "1000h"));
        boolean shuffles = true;
        int taskManagers = 2;
        int slots = 1;
        int parallelism = 2;

        /** If it is set, each TaskManager has an agent, with this for its disk. */
        File scratch;

        Consumer<StreamExecutionEnvironment> pipeline = env -> addFaultyPipeline(env, shuffles);
    }

    record Standby(ResourceID id, AgentGateway agent, JobID job) {}

    private final MiniCluster flink;
    private final Setup setup;
    private JobID id;
    private CompletableFuture<?> result;
    private int attemptsUnderEarlierLeaders;
    final JobControl control;
    final RpcService rpc;

    MiniJob(Setup setup) throws Exception {
        FaultyTask.fault = FaultyTask.Fault.NONE;
        flink =
                new MiniCluster(
                        new MiniClusterConfiguration.Builder()
                                .setConfiguration(Configuration.fromMap(setup.cluster))
                                .setNumTaskManagers(0)
                                .setNumSlotsPerTaskManager(setup.slots)
                                .setRpcServiceSharing(
                                        setup.scratch == null
                                                ? RpcServiceSharing.SHARED
                                                : RpcServiceSharing.DEDICATED)
                                .setHaServices(MiniCluster.HaServices.WITH_LEADERSHIP_CONTROL)
                                .build(),
                        () -> Reference.borrowed(RPC));
        flink.start();
        this.setup = setup;
        for (int count = 0; count < setup.taskManagers; count++) {
            addTaskManager();
        }
        submit(graphOf(setup));
        await().until(() -> isRunning() && taskManagers().size() == setup.taskManagers);
        HighAvailabilityServices leaders = field(flink, "haServices");
        String address =
                LeaderRetrievalUtils.retrieveLeaderInformation(
                                leaders.getJobManagerLeaderRetriever(id, ""), Duration.ofMinutes(1))
                        .getLeaderAddress();
        Collection<RpcService> dedicated = field(flink, "rpcServices");
        rpc =
                dedicated.stream()
                        .filter(one -> address.contains(":" + one.getPort() + "/"))
                        .findAny()
                        .orElse(field(flink, "commonRpcService"));
        FlinkInternals internals = new FlinkInternals(rpc);
        internals.allowWarmMoves();
        internals.allowWarmRescales();
        control = internals.jobAt(address).join();
    }

    private void submit(JobGraph graph) throws ReflectiveOperationException {
        id = graph.getJobID();
        // Its parameter has another type in Flink 2.
        Object submitted =
                Stream.of(MiniCluster.class.getMethods())
                        .filter(method -> method.getName().equals("submitJob"))
                        .findAny()
                        .orElseThrow()
                        .invoke(flink, graph);
        ((CompletableFuture<?>) submitted).join();
        result = flink.requestJobResult(id);
    }

    /** Runs the same job again, once it has ended. */
    void submitFrom(String savepoint) throws ReflectiveOperationException {
        JobGraph graph = graphOf(setup);
        graph.setSavepointRestoreSettings(SavepointRestoreSettings.forPath(savepoint));
        submit(graph);
    }

    static ConditionFactory await() {
        return Awaitility.await()
                .atMost(Duration.ofMinutes(1))
                .pollInterval(Duration.ofMillis(20))
                .dontCatchUncaughtExceptions()
                .ignoreExceptions();
    }

    /** A handover: a standby, a checkpoint, and the cutover. It returns when the job runs again. */
    void move() throws Exception {
        addTaskManager();
        control.checkpoint().join();
        ResourceID leaver = taskManagers().get(0);
        assertThat(cutOver(leaver, Duration.ofHours(1))).isTrue();
        awaitRunningWithout(leaver);
    }

    boolean cutOver(ResourceID leaver, Duration slotPatience) throws ReflectiveOperationException {
        boolean planned = vacate(leaver, slotPatience, Runnable::run);
        end(leaver);
        return planned;
    }

    boolean vacate(ResourceID leaver, Duration slotPatience, Executor caller) {
        return control.vacate(leaver, slotPatience, caller).join();
    }

    void end(ResourceID taskManager) throws ReflectiveOperationException {
        dismiss(taskManager).join();
    }

    /** It disconnects at once, and ends when its tasks have closed. */
    CompletableFuture<?> dismiss(ResourceID taskManager) throws ReflectiveOperationException {
        return executor(taskManager).closeAsync();
    }

    /** A new master recovers the job. */
    void changeLeader() throws IOException {
        attemptsUnderEarlierLeaders = attemptsUsed();
        var leadership = flink.getHaLeadershipControl().orElseThrow();
        leadership.revokeJobMasterLeadership(id).join();
        leadership.grantJobMasterLeadership(id).join();
    }

    CompletableFuture<String> savepoint(String folder) {
        return flink.triggerSavepoint(id, folder, false, SavepointFormatType.CANONICAL);
    }

    CompletableFuture<String> stop(String folder, boolean drain) {
        return flink.stopWithSavepoint(id, folder, drain, SavepointFormatType.CANONICAL);
    }

    CompletableFuture<?> cancel() {
        return flink.cancelJob(id);
    }

    CompletableFuture<?> result() {
        return result;
    }

    /** The job's slots, as the TaskManager has them. */
    Set<AllocationID> slotsOn(ResourceID taskManager) throws ReflectiveOperationException {
        TaskSlotTable<?> slots = field(executor(taskManager), "taskSlotTable");
        return Set.copyOf(slots.getAllocationIdsPerJob(id));
    }

    void addTaskManager() throws Exception {
        flink.startTaskManager();
        if (setup.scratch != null) {
            addAgent(setup.scratch);
        }
    }

    private TaskExecutor addAgent(File scratch) throws Exception {
        List<TaskExecutor> all = field(flink, "taskManagers");
        TaskExecutor last = all.get(all.size() - 1);
        WarmEndpoint.install(
                last, new Configuration(), field(flink, "blobCacheService"), null, scratch);
        return last;
    }

    ClusterInformation cluster() {
        return flink.getClusterInformation();
    }

    /** Starts a TaskManager with an agent, and has that expect the job. */
    Standby addStandby(File scratch) throws Exception {
        addTaskManager();
        TaskExecutor standby = addAgent(scratch);
        String address = standby.getAddress().replaceFirst("[^/]*$", AgentGateway.ENDPOINT);
        AgentGateway agent = standby.getRpcService().connect(address, AgentGateway.class).join();
        JobOutline outline = control.warm().orElseThrow().outline().join().orElseThrow();
        agent.expect(new ExpectedJob(outline, flink.getClusterInformation(), null, new String[0]))
                .join();
        await().until(() -> agent.progress(id).join().warm);
        return new Standby(standby.getResourceID(), agent, id);
    }

    /** Where each task runs, in the graph's order. */
    List<ResourceID> places() {
        return tasks().map(task -> task.getCurrentAssignedResourceLocation().getResourceID())
                .toList();
    }

    void awaitRunningWithout(ResourceID leaver) {
        await().failFast(() -> status().isTerminalState())
                .until(() -> isRunning() && !taskManagers().contains(leaver));
    }

    /** Needs the adaptive scheduler. */
    CompletableFuture<?> raiseUpperBoundTo(int parallelism) throws Exception {
        return require(1, parallelism);
    }

    CompletableFuture<?> require(int lower, int upper) throws Exception {
        JobResourceRequirements.Builder bounds = JobResourceRequirements.newBuilder();
        graph().getAllVertices()
                .forEach(
                        (key, vertex) ->
                                bounds.setParallelismForJobVertex(
                                        key,
                                        Math.min(lower, vertex.getMaxParallelism()),
                                        Math.min(upper, vertex.getMaxParallelism())));
        RpcGatewayRetriever<?, DispatcherGateway> dispatcher =
                field(flink, "dispatcherGatewayRetriever");
        return dispatcher.getFuture().join().updateJobResourceRequirements(id, bounds.build());
    }

    boolean holdsARescale() {
        return control.rescaling().orElseThrow().renew(Duration.ofHours(1)).isPresent();
    }

    /** Takes a checkpoint as the REST API does. */
    CompletableFuture<?> checkpointAsTheUser() {
        return flink.triggerCheckpoint(id);
    }

    JobStatus status() {
        return flink.getJobStatus(id).join();
    }

    AccessExecutionGraph graph() {
        return flink.getExecutionGraph(id).join();
    }

    /** How often each task has been restarted. */
    List<Integer> attempts() {
        return tasks().map(task -> task.getCurrentExecutionAttempt().getAttemptNumber()).toList();
    }

    List<ResourceID> taskManagers() {
        return tasks().filter(task -> task.getExecutionState() == ExecutionState.RUNNING)
                .map(task -> task.getCurrentAssignedResourceLocation().getResourceID())
                .distinct()
                .toList();
    }

    /** The stack traces that the web interface and the operator are shown. */
    List<String> exceptionHistory() throws IOException {
        return history().findValuesAsText("stacktrace");
    }

    int attemptsUsed() throws IOException {
        return attemptsUnderEarlierLeaders + history().get("entries").size();
    }

    private JsonNode history() throws IOException {
        return new ObjectMapper()
                .readTree(
                        flink.getRestAddress()
                                .join()
                                .resolve("/jobs/" + id + "/exceptions")
                                .toURL())
                .get("exceptionHistory");
    }

    @Override
    public void close() throws Exception {
        FaultyTask.fault = FaultyTask.Fault.NONE;
        // A master that has left its job to the next leader refuses.
        if (cancel().handle((done, failure) -> failure == null).join()) {
            result.join();
        }
        // Not awaited: Flink gives a pending back-off 10 s to end.
        flink.closeAsync();
    }

    boolean hasDeployedARestart() {
        return tasks().anyMatch(
                        task ->
                                task.getCurrentExecutionAttempt().getAttemptNumber() > 0
                                        && task.getStateTimestamp(ExecutionState.DEPLOYING) > 0);
    }

    boolean isOpeningTasks() {
        return tasks().anyMatch(task -> task.getExecutionState() == ExecutionState.INITIALIZING)
                || isRunning();
    }

    boolean isRunning() {
        return status() == JobStatus.RUNNING
                && tasks().allMatch(task -> task.getExecutionState() == ExecutionState.RUNNING);
    }

    private Stream<AccessExecutionVertex> tasks() {
        List<AccessExecutionVertex> tasks = new ArrayList<>();
        graph().getAllExecutionVertices().forEach(tasks::add);
        return tasks.stream();
    }

    private static JobGraph graphOf(Setup setup) {
        StreamExecutionEnvironment env =
                new StreamExecutionEnvironment(Configuration.fromMap(setup.job));
        env.setParallelism(setup.parallelism);
        setup.pipeline.accept(env);
        return env.getStreamGraph().getJobGraph();
    }

    private static void addFaultyPipeline(StreamExecutionEnvironment env, boolean shuffles) {
        DataGeneratorSource<Long> slowly =
                new DataGeneratorSource<>(
                        number -> {
                            Thread.sleep(10);
                            return number;
                        },
                        Long.MAX_VALUE,
                        Types.LONG);
        DataStream<Long> numbers =
                env.fromSource(slowly, WatermarkStrategy.noWatermarks(), "numbers")
                        .setParallelism(2);
        (shuffles ? numbers.rebalance() : numbers)
                .transform("faulty", Types.LONG, new FaultyTask());
    }

    private TaskExecutor executor(ResourceID taskManager) throws ReflectiveOperationException {
        List<TaskExecutor> all = field(flink, "taskManagers");
        return all.stream()
                .filter(one -> one.getResourceID().equals(taskManager))
                .findAny()
                .orElseThrow();
    }

    @SuppressWarnings("unchecked")
    private static <T> T field(Object owner, String name) throws ReflectiveOperationException {
        Field field = owner.getClass().getDeclaredField(name);
        field.setAccessible(true);
        return (T) field.get(owner);
    }
}
