package dev.flinkpool.simulation;

import dev.flinkpool.config.NodePool;
import dev.flinkpool.config.PoolSettings;
import dev.flinkpool.engine.Observer;
import dev.flinkpool.model.Actor;
import dev.flinkpool.model.ApiServer;
import dev.flinkpool.model.Conditions;
import dev.flinkpool.model.ControlPlane;
import dev.flinkpool.model.Delay;
import dev.flinkpool.model.Nodes;
import dev.flinkpool.model.Pod;
import dev.flinkpool.model.Timeline;
import dev.flinkpool.plan.Notice;
import dev.flinkpool.plan.Status;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import org.apache.flink.configuration.Configuration;

/** A model cluster with a Flink cluster on it. It fails the run if the driver loses a busy pod. */
final class World {
    static final String BUSY_POD_LOST = "A busy pod was deleted: ";
    static final String SPEC = "s";
    static final List<String> SPECS = List.of(SPEC, "l");

    private static final long OWN_GRACE = 30_000;
    private static final Map<String, PoolSettings> PARSED = new ConcurrentHashMap<>();

    final Timeline time;
    final PoolSettings settings;
    final Rules rules;
    final ControlPlane plane;
    final ApiServer api;
    final Conditions conditions;
    final Nodes nodes;
    final Map<String, Job> jobs = new LinkedHashMap<>();
    final List<JobManager> jobManagers = new ArrayList<>();
    final List<Notice> notices = new ArrayList<>();

    /** Null while there is none. */
    JobManager leader;

    Status status = Status.EMPTY;
    List<NodePool> pools;
    Set<String> blockedNodes = Set.of();
    Delay clockSkew = Delay.of(0);
    boolean mayReadNodes = true;
    int slotsPerWorker = 1;
    long idleTimeout = 1000;

    World(Timeline time, PoolSettings settings, Rules rules) {
        this.time = time;
        this.settings = settings;
        this.rules = rules;
        pools = settings.pools();
        long hold = settings.handoverEnabled() ? settings.handoverTimeout().toMillis() : 0;
        plane = new ControlPlane(time, settings.workload(), OWN_GRACE + hold);
        api = plane.api;
        conditions = api.conditions;
        api.beforePodDeletion = this::checkDeletion;
        api.disks.inUse = settings.volume().isPresent();
        nodes = new Nodes(api);
        nodes.onBoot =
                pod -> {
                    if (leader != null && leader.isServing()) {
                        leader.flink.register(pod);
                    }
                };
        nodes.onExit = pod -> tellLeader(flink -> flink.processEnded(pod));
    }

    /** Parses options such as {@code "workload=replicaset; reserve=2"}. */
    static PoolSettings settings(String options) {
        return PARSED.computeIfAbsent(
                options,
                text -> {
                    Map<String, String> keys = new HashMap<>();
                    for (String option : text.split(";")) {
                        String[] parts = option.trim().split("=", 2);
                        keys.put(PoolSettings.KEY_PREFIX + parts[0], parts[1]);
                    }
                    return PoolSettings.parse(Configuration.fromMap(keys));
                });
    }

    void startJobManager() {
        api.leaseTaken();
        leader = new JobManager(this, "jm" + (jobManagers.size() + 1));
        jobManagers.add(leader);
        nodes.setHooksHold(settings.handoverEnabled());
    }

    void killJobManager() {
        depose().kill();
    }

    /** Takes the leadership away, and leaves the process as it is. */
    JobManager depose() {
        JobManager deposed = leader;
        leader = null;
        jobs.values().forEach(job -> job.fail(time.now()));
        nodes.setHooksHold(false);
        return deposed;
    }

    Job submit(Job job) {
        jobs.put(job.id, job);
        tellLeader(ModelFlink::allocateSoon);
        return job;
    }

    void rescale(Job job, int parallelism) {
        if (parallelism > job.parallelism) {
            job.running = false;
        }
        job.parallelism = parallelism;
        tellLeader(ModelFlink::allocateSoon);
    }

    void cancel(Job job) {
        job.running = false;
        jobs.remove(job.id);
        tellLeader(ModelFlink::allocateSoon);
    }

    void setPools(List<NodePool> latest) {
        pools = latest;
        tellLeader(flink -> leader.engine.setPools(latest));
    }

    void setCordoned(Nodes.Node node, boolean cordoned) {
        nodes.setCordoned(node, cordoned);
        tellLeader(flink -> leader.refresh());
    }

    void evict(Pod pod, long grace) {
        api.deletePod(pod.name, grace, Actor.OUTSIDER);
    }

    void drain(Nodes.Node node) {
        setCordoned(node, true);
        nodes.podsOn(node).forEach(pod -> evict(pod, api.podGrace));
    }

    void powerOff(Nodes.Node node) {
        List<Pod> silent = nodes.podsOn(node);
        nodes.powerOff(node);
        time.after(ModelFlink.HEARTBEAT_TIMEOUT, () -> tellLeader(flink -> flink.timeOut(silent)));
    }

    Observer observerFor(String jobManager) {
        return new Observer() {
            @Override
            public void notice(Notice notice) {
                time.log(() -> jobManager + " says: " + notice.reason() + ": " + notice.text());
                notices.add(notice);
            }

            @Override
            public void status(Status latest) {
                status = latest;
            }
        };
    }

    private void tellLeader(Consumer<ModelFlink> news) {
        if (leader != null && leader.isServing()) {
            news.accept(leader.flink);
        }
    }

    private void checkDeletion(Pod pod, Actor by) {
        ModelFlink.Worker worker = leader == null ? null : leader.flink.workerIn(pod);
        boolean busy = worker != null && !worker.slots.isEmpty() && nodes.isBooted(pod.uid);
        time.check(!busy || by == Actor.OUTSIDER || pod.isTerminating(), () -> BUSY_POD_LOST + pod);
    }
}
