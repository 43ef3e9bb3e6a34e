package dev.flinkpool.model;

import dev.flinkpool.plan.NodeNews;
import dev.flinkpool.plan.NodeOutlook;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;

/** The scheduler, the kubelets, and the TaskManager processes with their hold hooks. */
public final class Nodes {
    /** How long a hook takes to find that the JobManager is gone. */
    private static final long PROBE_TIME = 2000;

    private static final long CLEAN_UP_TIME = 100;

    public static final class Node {
        public final String name;
        public final String pool;
        public String zone = "zone";
        public int capacity;
        public boolean cordoned;
        public boolean powered = true;
        public boolean spot;

        /** Its finalizer keeps it, as Karpenter's does. */
        public boolean deleted;

        /** It is marked for a drain, with nothing that keeps the scheduler off. */
        public boolean candidate;

        /** How long it has to live after its notice, or 0. Its taint keeps pods off. */
        public long notice;

        Node(String name, String pool, int capacity) {
            this.name = name;
            this.pool = pool;
            this.capacity = capacity;
        }

        public boolean isDraining() {
            return cordoned || deleted || candidate || notice > 0;
        }
    }

    /** Hears of each process that has booted, and now tries to register. */
    public Consumer<Pod> onBoot = pod -> {};

    /** Hears of each booted process that ends, for whatever reason. */
    public Consumer<Pod> onExit = pod -> {};

    private final ApiServer api;
    private final Timeline time;
    private final Map<String, Node> nodes = new LinkedHashMap<>();
    private final Set<String> awaitingScheduler = new HashSet<>();
    private final Map<String, Pod> booted = new LinkedHashMap<>();
    private final Set<String> ended = new HashSet<>();
    private boolean hooksHold;

    public Nodes(ApiServer api) {
        this.api = api;
        this.time = api.time;
        api.pods.listeners.add(this::podWritten);
    }

    /** Each pod goes to the first node of its pool that has room. */
    public void add(String name, String pool, int capacity) {
        nodes.put(name, new Node(name, pool, capacity));
        retryUnschedulable();
    }

    /** It must be empty. */
    public void remove(Node node) {
        nodes.remove(node.name);
    }

    public Node get(String name) {
        return nodes.get(name);
    }

    public List<Node> all() {
        return new ArrayList<>(nodes.values());
    }

    public void setCordoned(Node node, boolean cordoned) {
        node.cordoned = cordoned;
        retryUnschedulable();
    }

    public NodeNews news() {
        Map<String, NodeOutlook> outlooks = new TreeMap<>();
        for (Node node : nodes.values()) {
            outlooks.put(
                    node.name,
                    NodeOutlook.PLAIN.toBuilder()
                            .draining(node.isDraining())
                            .deleted(node.deleted)
                            .spot(node.spot)
                            .ending(
                                    node.notice > 0
                                            ? NodeOutlook.Ending.of(
                                                    null, Duration.ofMillis(node.notice))
                                            : null)
                            .build());
        }
        return new NodeNews(outlooks);
    }

    public List<Pod> podsOn(Node node) {
        return api.pods.where(pod -> node.name.equals(pod.node));
    }

    /** The pods whose TaskManager is up. */
    public List<Pod> bootedPods() {
        return new ArrayList<>(booted.values());
    }

    public boolean isBooted(String podUid) {
        return booted.containsKey(podUid);
    }

    /** Hooks hold SIGTERM back only while a JobManager answers. */
    public void setHooksHold(boolean hold) {
        hooksHold = hold;
        api.pods.where(Pod::isTerminating).forEach(this::terminate);
    }

    /** The main container exits. The kubelet restarts it, unless the pod is being deleted. */
    public void exit(Pod pod, int code) {
        Pod latest = api.pods.latest(pod);
        if (latest == null || !latest.running || !isPowered(latest) || latest.exitCode != null) {
            return;
        }
        endProcess(pod);
        api.pods.update(pod, next -> next.exitCode = code);
    }

    /** As under node pressure. */
    public void fail(Pod pod) {
        if (pod.node != null && isPowered(pod)) {
            endProcess(pod);
            api.pods.update(pod, next -> next.failed = true);
        }
    }

    /** Its processes end, and nothing says so: its pods stay as they are, even once deleted. */
    public void powerOff(Node node) {
        node.powered = false;
        podsOn(node).forEach(this::endProcess);
    }

    public void powerOn(Node node) {
        if (!node.powered) {
            node.powered = true;
            podsOn(node).forEach(this::fail);
            retryUnschedulable();
        }
    }

    private void podWritten(Pod pod, boolean removed) {
        if (removed && pod.node != null) {
            time.after(CLEAN_UP_TIME, () -> endProcess(pod));
            retryUnschedulable();
        } else if (!removed && pod.isTerminating()) {
            terminate(pod);
        } else if (!removed && !pod.gated && pod.node == null && !pod.unschedulable) {
            enqueue(pod);
        }
    }

    private void retryUnschedulable() {
        api.pods.where(pod -> pod.unschedulable).forEach(this::enqueue);
    }

    private void enqueue(Pod pod) {
        if (awaitingScheduler.add(pod.uid)) {
            time.after(api.conditions.scheduling, () -> schedule(pod));
        }
    }

    private void schedule(Pod queued) {
        awaitingScheduler.remove(queued.uid);
        Pod pod = api.pods.latest(queued);
        if (pod == null) {
            return;
        }
        for (Node node : nodes.values()) {
            if (fits(pod, node)) {
                api.pods.update(
                        pod,
                        next -> {
                            next.node = node.name;
                            next.disk = api.disks.attach(pod, node.zone);
                            next.unschedulable = false;
                        });
                time.after(api.conditions.containerStart, () -> start(pod));
                return;
            }
        }
        if (!pod.unschedulable) {
            api.pods.update(pod, next -> next.unschedulable = true);
        }
    }

    private boolean fits(Pod pod, Node node) {
        return node.pool.equals(pod.pool)
                && node.powered
                && !node.cordoned
                && node.notice == 0
                && api.disks.allow(pod, node.zone)
                && !pod.avoidedNodes.contains(node.name)
                && podsOn(node).size() < node.capacity;
    }

    private void start(Pod scheduled) {
        Pod pod = api.pods.latest(scheduled);
        if (pod != null && pod.isActive() && !ended.contains(pod.uid)) {
            api.pods.update(
                    pod,
                    next -> {
                        next.running = true;
                        next.ready = true;
                    });
            time.after(api.conditions.boot, () -> boot(pod));
        }
    }

    private void boot(Pod pod) {
        if (ended.contains(pod.uid)) {
            return;
        }
        if (time.chance(api.conditions.bootCrashes)) {
            exit(pod, 1);
        } else {
            booted.put(pod.uid, pod);
            onBoot.accept(pod);
        }
    }

    private void terminate(Pod pod) {
        if (!pod.running || pod.exitCode != null || pod.failed) {
            time.after(CLEAN_UP_TIME, () -> finish(pod));
            return;
        }
        time.after(pod.deletionDue - time.now(), () -> exit(pod, 137));
        time.after(
                PROBE_TIME,
                () -> {
                    if (!hooksHold) {
                        exit(pod, 143);
                    }
                });
    }

    private void finish(Pod pod) {
        if (isPowered(pod)) {
            api.pods.remove(pod);
        }
    }

    private void endProcess(Pod pod) {
        ended.add(pod.uid);
        if (booted.remove(pod.uid) != null) {
            onExit.accept(pod);
        }
    }

    private boolean isPowered(Pod pod) {
        return nodes.get(pod.node).powered;
    }
}
