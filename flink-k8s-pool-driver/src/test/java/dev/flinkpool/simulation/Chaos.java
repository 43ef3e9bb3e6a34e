package dev.flinkpool.simulation;

import dev.flinkpool.config.NodePool;
import dev.flinkpool.config.WorkloadKind;
import dev.flinkpool.model.Actor;
import dev.flinkpool.model.ApiServer.Cascade;
import dev.flinkpool.model.Conditions;
import dev.flinkpool.model.Delay;
import dev.flinkpool.model.Pod;
import dev.flinkpool.model.Timeline;
import dev.flinkpool.model.Workload;
import dev.flinkpool.plan.Activity;
import dev.flinkpool.plan.JobState;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * Everything that happens to a cluster. Each seed draws a few kinds of trouble and leaves out the
 * rest, since a run with all of them rarely gets far enough to meet a narrow race.
 */
final class Chaos {
    /** Flink's lease. No other JobManager can lead before it has run out. */
    private static final int LEASE = 15_000;

    private static final List<Delay> LAGS =
            List.of(Delay.BRIEF, new Delay(1, 300), new Delay(500, 2000), new Delay(1, 6000));
    private static final List<Delay> CALLS = List.of(Delay.BRIEF, Delay.BRIEF, new Delay(1, 400));
    private static final List<JobState> RISKS =
            List.of(JobState.BATCH, JobState.NO_CHECKPOINTING, JobState.NO_RESTARTS);

    /** The first is where a run starts. Each has room for any demand. */
    static final List<String> POOLS =
            List.of(
                    "node-pools=a",
                    "node-pools=b",
                    "node-pools=a,b; node-pool.a.max=2",
                    "node-pools=a,b; node-pool.a.weight=1; node-pool.b.weight=2; node-pool.a.min=1",
                    "node-pools=b,a; node-pool.a.images=flink-main-container:next",
                    "node-pools=a; node-pool.a.images=flink-main-container:next");

    private record Trouble(String name, Runnable action) {}

    private final World world;
    private final Timeline time;
    private final Conditions conditions;
    private final List<Trouble> troubles = new ArrayList<>();
    private int jobsSubmitted;

    Chaos(World world) {
        this.world = world;
        this.time = world.time;
        this.conditions = world.conditions;
        drawConditions();
        double share = time.pick(List.of(0.1, 0.25, 0.5));
        Stream.of(onPodsAndNodes(), onJobs(), onKubernetes(), onTheJobManager())
                .flatMap(List::stream)
                .filter(trouble -> time.chance(share))
                .forEach(troubles::add);
    }

    /** Half of all steps change the demand. */
    void step() {
        Trouble next =
                troubles.isEmpty() || world.jobs.isEmpty() || time.chance(0.5)
                        ? new Trouble("demand changes", this::changeDemand)
                        : time.pick(troubles);
        time.log(() -> "CHAOS: " + next.name());
        next.action().run();
    }

    void stop() {
        time.log(() -> "CHAOS stops");
        conditions.heal();
        world.block(Set.of());
        world.jobs.values().forEach(job -> job.checkpointsFail = false);
        world.jobManagers.forEach(jobManager -> jobManager.network.onWrite = () -> {});
        world.nodes.all().forEach(node -> node.notice = 0);
        world.nodes.all().forEach(node -> node.deleted = false);
        world.nodes.all().forEach(world.nodes::powerOn);
        world.nodes.all().forEach(node -> world.setCandidate(node, false));
        world.nodes.all().forEach(node -> world.setCordoned(node, false));
    }

    private void drawConditions() {
        conditions.controllerPodLag = time.pick(LAGS);
        conditions.controllerWorkloadLag = time.pick(LAGS.subList(0, 3));
        conditions.controllerCall = time.pick(CALLS);
        conditions.collectorLag = time.pick(LAGS);
        conditions.driverPodLag = time.chance(0.5) ? Delay.BRIEF : time.pick(LAGS);
        conditions.driverWorkloadLag = time.chance(0.5) ? Delay.BRIEF : time.pick(LAGS);
        conditions.driverCall = time.pick(CALLS);
        conditions.callFaults = time.pick(List.of(0.0, 0.05, 0.3));
        conditions.scheduling = time.pick(LAGS.subList(0, 3));
        conditions.containerStart = time.pick(LAGS.subList(0, 2));
        conditions.boot = time.pick(LAGS.subList(0, 3));
        conditions.bootCrashes = time.chance(0.1) ? 0.3 : 0;
    }

    private void changeDemand() {
        List<Job> jobs = new ArrayList<>(world.jobs.values());
        if (jobs.isEmpty() || (jobs.size() < 3 && time.chance(0.2))) {
            String spec = time.chance(0.85) ? World.SPEC : time.pick(World.SPECS);
            Job job = new Job("job" + ++jobsSubmitted, spec, time.between(1, 4));
            job.nature = time.chance(0.2) ? time.pick(RISKS) : JobState.MOVABLE;
            job.checkpointTime = time.pick(List.of(20L, 500L, 8000L));
            job.backOff = time.pick(List.of(0L, 0L, 3000L, 12_000L));
            job.restoreTime = time.pick(List.of(1000L, 1000L, 6000L));
            if (job.nature == JobState.NO_RESTARTS || time.chance(0.1)) {
                job.attemptsLeft = job.nature == JobState.NO_RESTARTS ? 0 : 1;
            }
            world.submit(job);
        } else if (time.chance(0.15)) {
            world.cancel(time.pick(jobs));
        } else {
            world.rescale(time.pick(jobs), time.between(1, 4));
        }
        time.log(() -> "jobs: " + world.jobs.values());
    }

    private List<Trouble> onPodsAndNodes() {
        List<Long> graces = List.of(0L, 5000L, 30_000L, world.api.podGrace);
        return List.of(
                new Trouble(
                        "eviction", () -> any(pod -> true, p -> world.evict(p, time.pick(graces)))),
                new Trouble("crash", () -> any(pod -> pod.running, p -> world.nodes.exit(p, 137))),
                new Trouble("node pressure", () -> any(Pod::isActive, world.nodes::fail)),
                new Trouble(
                        "readiness flaps",
                        () ->
                                any(
                                        pod -> pod.running,
                                        pod ->
                                                world.api.pods.update(
                                                        pod, p -> p.ready = !p.ready))),
                new Trouble("drain", () -> world.drain(time.pick(world.nodes.all()))),
                new Trouble(
                        "cordon",
                        () -> world.setCordoned(time.pick(world.nodes.all()), time.chance(0.5))),
                new Trouble(
                        "deletion candidate",
                        () -> world.setCandidate(time.pick(world.nodes.all()), time.chance(0.7))),
                new Trouble(
                        "Karpenter deletes a node",
                        () -> world.delete(time.pick(world.nodes.all()), time.chance(0.5))),
                new Trouble(
                        "spot notice",
                        () ->
                                world.giveNotice(
                                        time.pick(world.nodes.all()),
                                        time.pick(List.of(10_000, 30_000)))),
                new Trouble(
                        "stop with no deletion", () -> any(pod -> pod.running, world::stopInPlace)),
                onLeader("shuffle data", this::leaveShuffleData),
                new Trouble("power cut", () -> world.powerOff(time.pick(world.nodes.all()))),
                new Trouble(
                        "blocked node",
                        () -> world.block(Set.of(time.pick(world.nodes.all()).name))),
                new Trouble(
                        "checkpoints fail",
                        () ->
                                world.jobs
                                        .values()
                                        .forEach(j -> j.checkpointsFail = time.chance(0.5))),
                new Trouble("pools change", () -> world.setPools(poolsOf(time.pick(POOLS)))));
    }

    private List<Trouble> onJobs() {
        List<Trouble> all = new ArrayList<>();
        for (Activity request :
                List.of(
                        Activity.SAVEPOINT,
                        Activity.STOPPING,
                        Activity.ENDING,
                        Activity.FINISHING)) {
            all.add(
                    new Trouble(
                            "a job is " + request.explanation(),
                            () ->
                                    world.request(
                                            anyJob(),
                                            request,
                                            time.pick(List.of(100L, 3000L, 15_000L)))));
        }
        all.add(
                onLeader(
                        "a task fails",
                        leader -> {
                            leader.flink.jobs.interrupt(anyJob());
                            leader.flink.allocateSoon();
                        }));
        return all;
    }

    private Job anyJob() {
        return time.pick(new ArrayList<>(world.jobs.values()));
    }

    private List<Trouble> onKubernetes() {
        return List.of(
                new Trouble("controllers restart", () -> world.plane.restartControllers(gap())),
                new Trouble(
                        "controller loses a watch", () -> world.plane.loseAControllerWatch(gap())),
                new Trouble(
                        "controller's watch stalls",
                        () -> world.plane.stallAControllerWatch(gap())),
                new Trouble(
                        "quota",
                        () -> conditions.quota = time.chance(0.5) ? time.between(1, 8) : 1000),
                new Trouble(
                        "outage",
                        () -> {
                            conditions.outage = true;
                            time.after(2 * gap(), () -> conditions.outage = false);
                        }),
                new Trouble(
                        "outsider scales",
                        () ->
                                anyWorkload(
                                        w ->
                                                world.api.scale(
                                                        w, time.between(0, 9), Actor.OUTSIDER))),
                new Trouble(
                        "outsider deletes a workload", () -> anyWorkload(this::deleteWorkload)));
    }

    private List<Trouble> onTheJobManager() {
        return List.of(
                onLeader("driver loses a watch", leader -> leader.watches.loseOne(gap())),
                onLeader("driver's watch stalls", leader -> leader.watches.stallOne(gap())),
                onLeader("JobManager is evicted", leader -> LeaderEviction.begin(world, leader)),
                onLeader("JobManager crashes", leader -> crash()),
                onLeader(
                        "JobManager will crash at a write",
                        leader -> atAWrite(leader, this::crash)),
                onLeader(
                        "JobManager will freeze at a write",
                        leader -> atAWrite(leader, this::freeze)));
    }

    private Trouble onLeader(String name, Consumer<JobManager> action) {
        return new Trouble(
                name,
                () -> {
                    if (world.leader != null) {
                        action.accept(world.leader);
                    }
                });
    }

    private void atAWrite(JobManager leader, Runnable action) {
        leader.network.onWrite =
                () -> {
                    if (world.leader == leader && time.chance(0.3)) {
                        action.run();
                    }
                };
    }

    private void leaveShuffleData(JobManager leader) {
        for (ModelFlink.Worker worker : leader.flink.workers.values()) {
            if (worker.registered && !worker.slots.isEmpty()) {
                leader.flink.holdShuffleData(worker, time.between(1000, 40_000));
            }
        }
    }

    private void crash() {
        time.log(() -> "CHAOS: the leader is killed");
        world.killJobManager();
        time.after(time.between(100, 5000), world::startJobManager);
    }

    /** It wakes up beside its successor, and acts until Flink finds that the lease is lost. */
    private void freeze() {
        time.log(() -> "CHAOS: the leader freezes");
        JobManager frozen = world.depose();
        frozen.freeze();
        time.after(LEASE, world::startJobManager);
        int thaw = LEASE + time.between(0, 8000);
        time.after(thaw, frozen::thaw);
        time.after(thaw + time.between(100, 10_000), frozen::kill);
    }

    private void deleteWorkload(Workload workload) {
        // The driver cannot see a ReplicaSet that a Deployment has orphaned.
        boolean orphan = workload.kind != WorkloadKind.DEPLOYMENT && time.chance(0.5);
        Cascade cascade =
                orphan
                        ? Cascade.ORPHAN
                        : time.pick(List.of(Cascade.BACKGROUND, Cascade.FOREGROUND));
        world.api.deleteWorkload(workload, cascade, Actor.OUTSIDER);
    }

    private void any(Predicate<Pod> test, Consumer<Pod> action) {
        List<Pod> pods = world.api.pods.where(test);
        if (!pods.isEmpty()) {
            action.accept(time.pick(pods));
        }
    }

    private void anyWorkload(Consumer<Workload> action) {
        List<Workload> workloads = world.api.workloads.where(w -> w.kind == world.plane.kind);
        if (!workloads.isEmpty()) {
            action.accept(time.pick(workloads));
        }
    }

    private static List<NodePool> poolsOf(String options) {
        return World.settings(options).pools();
    }

    private int gap() {
        return time.between(100, 8000);
    }
}
