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
import dev.flinkpool.plan.Activity;
import dev.flinkpool.plan.Notice;
import dev.flinkpool.plan.Protection;
import dev.flinkpool.plan.ProtectionCause;
import dev.flinkpool.plan.Status;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.util.ExceptionUtils;

/** A model cluster with a Flink cluster on it. It fails the run if the driver loses a busy pod. */
final class World {
    static final String BUSY_POD_LOST = "A busy pod was deleted: ";
    static final String AMONG_ORPHANS = ", whose workload once took in orphans";
    static final String SPEC = "s";
    static final List<String> SPECS = List.of(SPEC, "l");

    private static final long OWN_GRACE = 30_000;
    private static final long STOP_WINDOW = 12_000;

    /** A deposed leader acts for a while, and its writes may land late. */
    private static final long LAST_LATE_WRITE = 45_000;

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
    final Set<String> failedJobs = new HashSet<>();
    final WasteRule waste;

    /** For each pod that something has forced out: the earliest that its deadline can be. */
    final Map<String, Long> forcedOutBy = new HashMap<>();

    /** Null while there is none. */
    JobManager leader;

    Map<ProtectionCause, Integer> protectedWorkers = Map.of();

    Status status = Status.EMPTY;
    Protection leaderProtection;
    List<NodePool> pools;
    Set<String> blockedNodes = Set.of();
    Delay clockSkew = Delay.of(0);
    boolean mayReadNodes = true;
    int slotsPerWorker = 1;
    long idleTimeout = 1000;
    Duration startTimeout = Duration.ofMinutes(5);
    long slowestCheckpoint;
    long fetchTime;
    boolean standbysFallBehind;
    BiConsumer<String, Throwable> onFault;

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
        waste = new WasteRule(this);
        api.pods.onWrite(this::noteDeadline);
        onFault =
                (purpose, cause) ->
                        time.check(
                                false,
                                () ->
                                        "Could not "
                                                + purpose
                                                + ": "
                                                + ExceptionUtils.stringifyException(cause));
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
        if (!jobManagers.isEmpty()) {
            waste.upheaval(LAST_LATE_WRITE);
        }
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
        waste.upheaval(LAST_LATE_WRITE);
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

    /** A savepoint, or a stop, a cancel or the end of the input, after which the job has ended. */
    void request(Job job, Activity request, long takes) {
        boolean deferrable = request == Activity.SAVEPOINT || request == Activity.STOPPING;
        if (deferrable && time.now() < job.reservedUntil) {
            time.after(job.reservedUntil - time.now(), () -> request(job, request, takes));
        } else if (job.running && job.request == Activity.UNDISTURBED) {
            time.log(() -> job.id + " is " + request.explanation());
            job.request = request;
            job.busySince = time.now();
            time.after(
                    takes,
                    () -> {
                        job.request = Activity.UNDISTURBED;
                        if (request != Activity.SAVEPOINT) {
                            cancel(job);
                        }
                    });
        }
    }

    void cancel(Job job) {
        job.running = false;
        jobs.remove(job.id);
        tellLeader(ModelFlink::allocateSoon);
    }

    void setPools(List<NodePool> latest) {
        pools = latest;
        waste.upheaval(0);
        tellLeader(flink -> leader.engine.setPools(latest));
    }

    void setCordoned(Nodes.Node node, boolean cordoned) {
        nodes.setCordoned(node, cordoned);
        nodeChanged(node);
    }

    void setCandidate(Nodes.Node node, boolean candidate) {
        node.candidate = candidate;
        nodeChanged(node);
    }

    /** Karpenter's routine. It evicts the pods that are not protected, and waits for the others. */
    void delete(Nodes.Node node, boolean spot) {
        node.deleted = true;
        node.spot = spot;
        setCordoned(node, true);
        nodes.podsOn(node).stream()
                .filter(pod -> !pod.protection.map(Protection::protect).orElse(false))
                .forEach(pod -> evict(pod, api.podGrace));
    }

    /** A spot notice. The machine ends after this long, unless the notice is withdrawn. */
    void giveNotice(Nodes.Node node, long lead) {
        if (node.notice > 0) {
            return;
        }
        node.notice = lead;
        nodes.podsOn(node).forEach(this::noteDeadline);
        nodeChanged(node);
        time.after(
                lead,
                () -> {
                    if (node.notice > 0) {
                        powerOff(node);
                    }
                });
    }

    /** The kubelet stops the container with no deletion, as in a node shutdown. */
    void stopInPlace(Pod pod) {
        forceOut(pod, time.now() + STOP_WINDOW);
        tellLeader(flink -> leader.engine.stopping(pod.uid));
        waste.allowOne();
        time.after(STOP_WINDOW, () -> nodes.exit(pod, 137));
    }

    void block(Set<String> latest) {
        blockedNodes.forEach(waste::nodeChanged);
        latest.forEach(waste::nodeChanged);
        blockedNodes = latest;
    }

    private void nodeChanged(Nodes.Node node) {
        waste.nodeChanged(node.name);
        tellLeader(flink -> leader.refresh());
    }

    void remove(Nodes.Node node) {
        nodes.remove(node);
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

    Observer observerFor(JobManager jobManager) {
        return new Observer() {
            @Override
            public void protectedWorkers(Map<ProtectionCause, Integer> counts) {
                if (jobManager.isLeader()) {
                    protectedWorkers = counts;
                }
            }

            @Override
            public void notice(Notice notice) {
                time.log(
                        () -> jobManager.name + " says: " + notice.reason() + ": " + notice.text());
                notices.add(notice);
                waste.heard(notice);
                if (jobManager.isLeader()) {
                    jobManager.outcomes.heard(notice);
                }
            }

            @Override
            public void fault(String purpose, Throwable cause) {
                onFault.accept(purpose, cause);
            }

            @Override
            public void leaderProtection(Protection latest) {
                leaderProtection = latest;
            }

            @Override
            public void status(Status latest) {
                status = latest;
            }
        };
    }

    void tellLeader(Consumer<ModelFlink> news) {
        if (leader != null && leader.isServing()) {
            news.accept(leader.flink);
        }
    }

    private void noteDeadline(Pod pod) {
        if (pod.isTerminating()) {
            forceOut(pod, pod.deletionDue);
        }
        if (pod.node != null && nodes.get(pod.node).notice > 0) {
            forceOut(pod, time.now() + nodes.get(pod.node).notice);
        }
    }

    private void forceOut(Pod pod, long by) {
        long timeout = time.now() + settings.handoverTimeout().toMillis();
        forcedOutBy.merge(pod.uid, Math.min(by, timeout), Math::min);
    }

    private void checkDeletion(Pod pod, Actor by) {
        if (by == Actor.DRIVER) {
            waste.deleted(pod);
        }
        ModelFlink.Worker worker = leader == null ? null : leader.flink.workerIn(pod);
        boolean busy = worker != null && !worker.slots.isEmpty() && nodes.isBooted(pod.uid);
        time.check(
                !busy || by == Actor.OUTSIDER || pod.isTerminating(),
                () ->
                        BUSY_POD_LOST
                                + pod
                                + (api.adoptedAt.containsKey(pod.owner) ? AMONG_ORPHANS : ""));
    }
}
