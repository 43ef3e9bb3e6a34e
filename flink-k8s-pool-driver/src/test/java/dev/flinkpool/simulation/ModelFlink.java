package dev.flinkpool.simulation;

import dev.flinkpool.engine.FlinkPort;
import dev.flinkpool.engine.Grant;
import dev.flinkpool.model.Pod;
import dev.flinkpool.model.Timeline;
import dev.flinkpool.plan.JobState;
import dev.flinkpool.plan.PodView;
import dev.flinkpool.plan.Usage;
import dev.flinkpool.plan.WorkerEnd;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.apache.flink.kubernetes.pool.LeaderTransfer;

/**
 * Flink's side of one JobManager: it asks for workers, fills their slots and releases idle ones. It
 * checks what the engine tells it. It notices by itself only the workers of a node without power,
 * so that no other unreported death is covered up.
 */
final class ModelFlink implements FlinkPort {
    static final long HEARTBEAT_TIMEOUT = 10_000;

    /** A worker in Flink's books. */
    static final class Worker {
        final PodView pod;
        final String spec;
        final List<Job> slots = new ArrayList<>();
        final Map<Job, Long> firstSlotAt = new HashMap<>();
        boolean adopted;
        boolean wasStandby;
        boolean registered;
        boolean stopped;
        boolean holdsShuffleData;
        long idleSince;

        Worker(PodView pod, String spec) {
            this.pod = pod;
            this.spec = spec;
        }
    }

    /** A report of a loss, and whether the process still ran then. */
    record Termination(long at, String pod, String diagnostics, boolean alive) {}

    /** By pod name, as in Flink. */
    final Map<String, Worker> workers = new LinkedHashMap<>();

    final Map<CompletableFuture<Grant>, String> requests = new LinkedHashMap<>();
    final List<Termination> terminations = new ArrayList<>();

    /** Processes whose registration has had no answer yet. */
    final List<Pod> registering = new ArrayList<>();

    final JobMasters jobs;
    final ModelMoves moves;

    Runnable onResign = () -> {};
    boolean hasSuccessor;
    LeaderTransfer transfer;

    private final World world;
    private final Timeline time;
    private final JobManager host;

    private final Set<String> everGranted = new HashSet<>();
    private List<String> returning = List.of();
    private boolean allocationDue;

    ModelFlink(World world, JobManager host) {
        this.world = world;
        this.time = world.time;
        this.host = host;

        this.jobs = new JobMasters(world, host, workers.values());
        this.moves = new ModelMoves(world, host, jobs);
    }

    void recover(List<PodView> adopted) {
        for (PodView pod : adopted) {
            accept(pod, pod.workload().split("-")[1]).adopted = true;
        }
        for (Pod pod : world.nodes.bootedPods()) {
            host.after(time.between(0, 300), () -> register(pod));
        }
        allocateSoon();
    }

    void register(Pod pod) {
        if (host.isLeader() && world.nodes.isBooted(pod.uid)) {
            host.engine.booted(pod.uid);
            registering.add(pod);
            answerRegistrations();
        }
    }

    void afterPass() {
        answerRegistrations();
        List<String> latest = host.engine.returning();
        if (!latest.equals(returning)) {
            returning = latest;
            allocate();
        }
    }

    private void answerRegistrations() {
        for (int i = registering.size() - 1; i >= 0; i--) {
            Pod pod = registering.get(i);
            if (!host.engine.holdsRegistration(pod.uid) || !world.nodes.isBooted(pod.uid)) {
                registering.remove(i);
                Worker worker = workerIn(pod);
                if (worker == null) {
                    refuse(pod);
                } else if (world.nodes.isBooted(pod.uid) && !worker.registered) {
                    worker.registered = true;
                    becameIdle(worker);
                    allocateSoon();
                }
            }
        }
    }

    /** Its jobs fail at once, through their broken connections. */
    void processEnded(Pod pod) {
        Worker worker = workerIn(pod);
        if (worker != null) {
            List.copyOf(worker.slots).forEach(jobs::interrupt);
        }
    }

    /** Gives up on workers whose heartbeats or registration did not come. */
    void timeOut(List<Pod> pods) {
        for (Pod pod : pods) {
            Worker worker = workerIn(pod);
            if (worker != null) {
                host.engine.lostContact(pod.uid);
                release(worker);
            }
        }
    }

    Worker workerIn(Pod pod) {
        Worker worker = workers.get(pod.name);
        return worker != null && worker.pod.uid().equals(pod.uid) ? worker : null;
    }

    /** The jobs have changed. */
    void allocateSoon() {
        if (!allocationDue) {
            allocationDue = true;
            host.after(
                    time.between(0, 50),
                    () -> {
                        allocationDue = false;
                        allocate();
                    });
        }
    }

    @Override
    public Usage usage(String podName) {
        Worker worker = workers.get(podName);
        if (worker == null || !worker.registered) {
            return Usage.slotless(Usage.Kind.STARTING);
        }
        if (!worker.slots.isEmpty()) {
            Map<String, JobState> jobs = new HashMap<>();
            worker.slots.forEach(job -> jobs.put(job.id, job.state()));
            return Usage.busy(jobs);
        }
        if (worker.holdsShuffleData) {
            return Usage.slotless(Usage.Kind.SHUFFLE_DATA);
        }
        return Usage.slotless(
                time.now() < worker.idleSince + 20 ? Usage.Kind.UNSURE : Usage.Kind.IDLE);
    }

    @Override
    public Set<String> blockedNodes() {
        return world.blockedNodes;
    }

    @Override
    public boolean applicationHasEnded() {
        return false;
    }

    @Override
    public boolean resign(LeaderTransfer last) {
        transfer = last;
        onResign.run();
        return hasSuccessor;
    }

    @Override
    public void terminated(PodView view, WorkerEnd how, String diagnostics) {
        Worker worker = workers.get(view.name());
        if (how == WorkerEnd.DIED) {
            Pod pod = world.api.pods.get(view.name(), view.uid());
            time.check(
                    pod == null || !world.nodes.isBooted(pod.uid),
                    () -> "Reported as dead: " + pod);
        } else if (how != WorkerEnd.CUT_OVER) {
            time.check(usage(view.name()).holdsNothing(), () -> "Let go with work: " + view.name());
        } else if (worker != null && !worker.stopped) {
            checkCutover(worker);
        }
        terminated(view, diagnostics);
    }

    boolean awaitsWorkers() {
        return !requests.isEmpty() || !returning.isEmpty();
    }

    private void terminated(PodView pod, String diagnostics) {
        time.log(() -> host.name + " reports: " + diagnostics);
        Worker worker = workers.get(pod.name());
        boolean known = worker != null && worker.pod.uid().equals(pod.uid());
        time.check(known, () -> "Reported twice, or never granted: " + pod.name());
        if (known) {
            boolean alive = world.nodes.isBooted(pod.uid());
            terminations.add(new Termination(time.now(), pod.name(), diagnostics, alive));
            forget(worker);
            worker.slots.forEach(job -> job.requirementsHeld = true);
            // As in Flink, the requests that follow come from within the report.
            allocate();
        }
    }

    @Override
    public void stop(PodView view) {
        Pod pod = world.api.pods.get(view.name(), view.uid());
        Worker worker = workers.get(view.name());
        checkCutover(worker);
        worker.stopped = true;
        if (pod != null) {
            time.check(
                    world.forcedOutBy.containsKey(pod.uid),
                    () -> "Stopped, though nothing forced it: " + pod);
            refuse(pod);
        }
    }

    private void checkCutover(Worker worker) {
        Pod pod = world.api.pods.get(worker.pod.name(), worker.pod.uid());
        moves.checkStopped(worker);
        jobs.rule.noteDeadline();
        if (host.isLeader() && pod != null && world.nodes.isBooted(pod.uid)) {
            jobs.rule.check(worker, pod);
            host.outcomes.ends(worker);
        }
    }

    private void allocate() {
        if (!host.isLeader()) {
            return;
        }
        Map<String, Integer> missingSlots = new HashMap<>();
        workers.values().stream().filter(jobs::freeSurplusSlots).forEach(this::becameIdle);
        for (Job job : world.jobs.values()) {
            int missing = jobs.fillSlots(job);
            missingSlots.merge(job.spec, Math.max(0, missing), Integer::sum);
            if (missing < 0) {
                allocateSoon();
            }
        }
        for (String spec : World.SPECS) {
            int slots = world.slotsPerWorker;
            int forJobs = (missingSlots.getOrDefault(spec, 0) + slots - 1) / slots;
            declare(spec, Math.max(forJobs, promised(spec)));
        }
    }

    /** Our ResourceManager keeps former standbys and returning workers, whatever the jobs need. */
    private int promised(String spec) {
        int count = Collections.frequency(host.engine.returning(), spec);
        for (Worker worker : workers.values()) {
            count += worker.wasStandby && !worker.registered && worker.spec.equals(spec) ? 1 : 0;
        }
        return count;
    }

    /** Has this many workers on their way: it gives up open requests first, as Flink does. */
    private void declare(String spec, int wanted) {
        List<Runnable> waysOut = new ArrayList<>();
        requests.forEach(
                (request, asked) -> {
                    if (asked.equals(spec)) {
                        waysOut.add(() -> request.cancel(true));
                    }
                });
        for (Worker worker : workers.values()) {
            if (!worker.registered && worker.spec.equals(spec)) {
                // Flink gives up no adopted worker before it has registered.
                waysOut.add(worker.adopted ? () -> {} : () -> release(worker));
            }
        }
        waysOut.subList(0, Math.max(0, waysOut.size() - wanted)).forEach(Runnable::run);
        for (int coming = waysOut.size(); coming < wanted; coming++) {
            request(spec);
        }
    }

    private void request(String spec) {
        time.log(() -> host.name + " requests a worker of spec " + spec);
        CompletableFuture<Grant> request = host.engine.request(spec);
        requests.put(request, spec);
        request.whenComplete(
                (grant, failure) -> {
                    requests.remove(request);
                    time.check(
                            failure == null || request.isCancelled(),
                            () -> "A request failed: " + failure);
                    if (grant == null) {
                        world.waste.allowOne();
                    } else {
                        accept(grant.pod(), spec).wasStandby = grant.wasStandby();
                    }
                });
    }

    private Worker accept(PodView pod, String spec) {
        time.log(() -> host.name + " gets " + pod.name() + " (" + pod.uid() + ")");
        time.check(
                everGranted.add(pod.uid()) && !workers.containsKey(pod.name()),
                () -> "Granted twice: " + pod.name());
        time.check(pod.workload().contains("-" + spec + "-"), () -> "Wrong spec: " + pod.name());
        Worker worker = new Worker(pod, spec);
        workers.put(pod.name(), worker);
        world.waste.granted(pod.uid());
        return worker;
    }

    /** It keeps shuffle data for a while, also with no slots. */
    void holdShuffleData(Worker worker, long howLong) {
        worker.holdsShuffleData = true;
        host.after(
                howLong,
                () -> {
                    worker.holdsShuffleData = false;
                    becameIdle(worker);
                });
    }

    private void becameIdle(Worker worker) {
        long since = time.now();
        worker.idleSince = since;
        host.after(
                world.idleTimeout,
                () -> {
                    if (worker.idleSince == since
                            && worker.slots.isEmpty()
                            && !worker.holdsShuffleData
                            && workers.get(worker.pod.name()) == worker) {
                        release(worker);
                    }
                });
    }

    private void release(Worker worker) {
        time.log(() -> host.name + " releases " + worker.pod.name());
        forget(worker);
        host.engine.release(worker.pod.uid());
        allocateSoon();
    }

    private void forget(Worker worker) {
        workers.remove(worker.pod.name());
        if (world.api.disks.inUse) {
            // It is brought back whether or not it is still needed.
            world.waste.allowOne();
        }
        Pod pod = world.api.pods.get(worker.pod.name(), worker.pod.uid());
        if (host.isLeader()) {
            List.copyOf(worker.slots).forEach(jobs::interrupt);
        }
        if (pod != null && worker.registered) {
            refuse(pod);
        }
    }

    /** A TaskManager that the leader does not know exits. */
    private void refuse(Pod pod) {
        host.after(
                time.between(50, 500),
                () -> {
                    if (host.isLeader()) {
                        world.nodes.exit(pod, 1);
                    }
                });
    }
}
