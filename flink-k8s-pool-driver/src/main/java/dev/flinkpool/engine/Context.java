package dev.flinkpool.engine;

import dev.flinkpool.config.NodePool;
import dev.flinkpool.config.PoolSettings;
import dev.flinkpool.plan.JobMove;
import dev.flinkpool.plan.Planners;
import dev.flinkpool.plan.Successor;
import dev.flinkpool.plan.Usage;
import dev.flinkpool.plan.WorkerEnd;
import dev.flinkpool.plan.WorkloadView;
import java.time.Clock;
import java.time.Instant;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** What the steps of a pass share. */
final class Context {
    final PoolSettings settings;
    final Planners planners;
    final ClusterPort cluster;
    final FlinkPort flink;
    final JobsPort jobs;
    final Observer observer;
    final Runnable wake;
    final ClusterView view = new ClusterView();
    final Roster roster;
    final Calls calls;
    final Volumes volumes;
    final Surpluses surpluses = new Surpluses();

    /** Workloads that an outsider keeps scaling. */
    final Set<String> contested = new HashSet<>();

    private final Clock clock;

    List<NodePool> pools;

    /** Greater than that of every earlier leader. */
    long epoch;

    Context(
            EngineSettings settings,
            ClusterPort cluster,
            FlinkPort flink,
            JobsPort jobs,
            Observer observer,
            Clock clock,
            Runnable wake) {
        this.settings = settings.pool();
        this.planners = settings.planners();
        this.jobs = jobs;
        this.cluster = cluster;
        this.flink = flink;
        this.observer = observer;
        this.clock = clock;
        this.wake = wake;
        this.roster = new Roster(observer);
        this.calls = new Calls(clock, observer, wake);
        this.pools = settings.pool().pools();
        this.volumes = new Volumes(this);
    }

    Instant now() {
        return clock.instant();
    }

    Usage usage(Worker granted) {
        Usage usage = flink.usage(granted.pod().name());
        // It was busy under the last leader, and has yet to register with this one.
        return granted.hasInheritedHold() && usage.kind() == Usage.Kind.STARTING
                ? Usage.slotless(Usage.Kind.UNSURE)
                : usage;
    }

    void stopTasks(Worker leaver, Successor successor) {
        for (String job : usage(leaver).jobs().keySet()) {
            jobs.cutOver(JobMove.of(job, Map.of(leaver.pod().id(), successor), now()));
        }
    }

    void cutOver(Worker leaver, Successor successor, String diagnostics) {
        stopTasks(leaver, successor);
        flink.terminated(leaver.pod(), WorkerEnd.CUT_OVER, diagnostics);
    }

    /** No stream: a pass asks several times for each worker. */
    Optional<NodePool> pool(String name) {
        for (NodePool pool : pools) {
            if (pool.name().equals(name)) {
                return Optional.of(pool);
            }
        }
        return Optional.empty();
    }

    /** Where new workers of this pool and spec go. */
    String workloadName(NodePool pool, String spec) {
        return cluster.workloadName(pool, spec, closedWorkloads());
    }

    /** Those that take no new workers. */
    Set<String> closedWorkloads() {
        Set<String> closed = new HashSet<>(contested);
        for (WorkloadView workload : view.workloads()) {
            if (workload.closed()) {
                closed.add(workload.name());
            }
        }
        return closed;
    }

    /** Whether the pool is listed, and makes its pods from this revision of its settings. */
    boolean isCurrent(String pool, String revision) {
        return pool(pool).filter(listed -> listed.revision().equals(revision)).isPresent();
    }
}
