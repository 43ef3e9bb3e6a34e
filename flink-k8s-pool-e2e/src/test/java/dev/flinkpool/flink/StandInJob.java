package dev.flinkpool.flink;

import dev.flinkpool.engine.JobsPort;
import dev.flinkpool.plan.JobState;
import dev.flinkpool.plan.PodId;
import dev.flinkpool.plan.Standing;
import dev.flinkpool.plan.Usage;
import java.lang.ref.WeakReference;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.flink.configuration.Configuration;

/**
 * Plays one job that fills every worker, where no Flink runs. Its checkpoints take no time. It is
 * in the driver's package to reach the engine, as the ResourceManager does.
 */
public final class StandInJob implements ResourceManagerAdapter, JobsPort {
    private final Map<String, JobState> ownJobs = new ConcurrentHashMap<>();
    private final AtomicInteger checkpoints = new AtomicInteger();
    private volatile JobState state;

    /** Weak, so that the heap of a stopped driver can be measured. */
    private volatile WeakReference<PoolDriver> driver;

    public PoolDriver newDriver(Configuration config) {
        PoolDriver created = PoolDriver.create(config, null);
        created.runUnder(this);
        driver = new WeakReference<>(created);
        return created;
    }

    /** Until the first call, no worker has registered. */
    public void enter(JobState next) {
        state = next;
    }

    /** Gives this worker a job of its own. */
    public void enter(String worker, JobState own) {
        ownJobs.put(worker, own);
    }

    public int checkpoints() {
        return checkpoints.get();
    }

    public Map<PodId, Standing> standings() {
        PoolDriver current = driver.get();
        return CompletableFuture.supplyAsync(current.engine()::standings, current.engineThread())
                .join();
    }

    /** The process in this pod tries to register. */
    public void boot(String podUid) {
        PoolDriver current = driver.get();
        current.engineThread().execute(() -> current.engine().booted(podUid));
    }

    @Override
    public Usage usage(PoolWorker worker) {
        String name = worker.getResourceID().getResourceIdString();
        if (ownJobs.containsKey(name)) {
            return Usage.busy(Map.of(name, ownJobs.get(name)));
        }
        return state == null
                ? Usage.slotless(Usage.Kind.STARTING)
                : Usage.busy(Map.of("job", state));
    }

    @Override
    public JobsPort jobsPort() {
        return this;
    }

    @Override
    public Map<String, JobState> jobs() {
        return state == null ? Map.of() : Map.of("job", state);
    }

    @Override
    public CompletableFuture<?> checkpoint(String jobId) {
        checkpoints.incrementAndGet();
        return CompletableFuture.supplyAsync(() -> true, driver.get().engineThread());
    }
}
