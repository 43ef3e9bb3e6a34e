package dev.flinkpool.flink;

import dev.flinkpool.internals.PendingTaskManagers;
import dev.flinkpool.plan.Occupancy;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.apache.flink.runtime.clusterframework.types.ResourceID;
import org.apache.flink.runtime.instance.InstanceID;
import org.apache.flink.runtime.resourcemanager.WorkerResourceSpec;
import org.apache.flink.runtime.resourcemanager.slotmanager.ResourceDeclaration;
import org.apache.flink.runtime.resourcemanager.slotmanager.SlotManager;
import org.jspecify.annotations.Nullable;

/** The workers' processes and jobs, and how many of each size Flink is told to keep. */
final class RegisteredWorkers {
    private final PoolDriver driver;
    private final SlotManager slots;
    private final ClosedWorkers closed;
    private final Function<ResourceID, Optional<InstanceID>> instances;
    private final Consumer<Collection<ResourceDeclaration>> declare;
    private final Declarations declarations = new Declarations();
    private final Map<PoolWorker, WorkerProcess> processes = new HashMap<>();

    /**
     * @param declare Flink's own handling of a declaration
     */
    RegisteredWorkers(
            PoolDriver driver,
            SlotManager slots,
            ClosedWorkers closed,
            Function<ResourceID, Optional<InstanceID>> instances,
            Consumer<Collection<ResourceDeclaration>> declare) {
        this.driver = driver;
        this.slots = slots;
        this.closed = closed;
        this.instances = instances;
        this.declare = declare;
    }

    void addIfNew(PoolWorker worker, Supplier<WorkerProcess> process) {
        processes.computeIfAbsent(worker, first -> process.get());
    }

    @Nullable WorkerProcess processOf(PoolWorker worker) {
        return processes.get(worker);
    }

    void remove(PoolWorker worker) {
        processes.remove(worker);
    }

    void needed(Collection<ResourceDeclaration> fromSlotManager) {
        declarations.replace(fromSlotManager);
        declareAgain();
    }

    void declareAgain() {
        Set<InstanceID> unwanted = declarations.unwanted();
        Map<WorkerResourceSpec, Integer> kept = new HashMap<>();
        for (PoolWorker worker : driver.workers()) {
            WorkerResourceSpec spec =
                    registered(worker)
                            .map(WorkerProcess::spec)
                            .orElse(worker.wasStandby ? worker.requestedAs : null);
            if (spec != null && instanceOf(worker).filter(unwanted::contains).isEmpty()) {
                kept.merge(spec, 1, Integer::sum);
            }
        }
        driver.engine()
                .returning()
                .forEach(spec -> kept.merge(SpecKeys.parse(spec), 1, Integer::sum));
        declare.accept(declarations.atLeast(kept));
    }

    /** Flink asks for no replacement of a worker that it loses meanwhile. */
    void declareOneFewer(WorkerResourceSpec spec, Runnable meanwhile) {
        declare.accept(List.of());
        meanwhile.run();
        declarations.lower(spec);
        declareAgain();
    }

    void countAsRequested(PoolWorker busy) {
        WorkerProcess process = processes.get(busy);
        try {
            if (process != null && !process.isRegistered()) {
                PendingTaskManagers.dropOne(process.size(), slots);
            }
        } catch (ReflectiveOperationException | RuntimeException | LinkageError e) {
            driver.observers().fault("count a busy TaskManager as one that Flink has asked for", e);
        }
    }

    void keepJobsOffClosedWorkers() {
        closed.tellJobs(driver.closedWorkers(), this::jobsOn);
    }

    Occupancy occupancy(Map<String, String> jobs) {
        int all = slots.getNumberRegisteredSlots();
        return Occupancy.of(jobs, all - slots.getNumberFreeSlots(), all);
    }

    Set<String> jobsOn(PoolWorker worker) {
        return instanceOf(worker).map(slots::getAllocatedSlotsOf).orElse(List.of()).stream()
                .map(slot -> slot.getJobId().toString())
                .collect(Collectors.toSet());
    }

    private Optional<InstanceID> instanceOf(PoolWorker worker) {
        return instances.apply(worker.getResourceID());
    }

    /** Whether the caller is this incarnation of the worker, and has not been told to end. */
    boolean isLive(PoolWorker worker, ResourceID caller) {
        WorkerProcess process = processes.get(worker);
        return worker.podUid().equals(caller.getMetadata())
                && (process == null || !process.isStopping());
    }

    Optional<WorkerProcess> registered(PoolWorker worker) {
        return Optional.ofNullable(processes.get(worker)).filter(WorkerProcess::isRegistered);
    }
}
