package dev.flinkpool.internals;

import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.apache.flink.runtime.clusterframework.types.ResourceID;
import org.apache.flink.runtime.clusterframework.types.ResourceProfile;
import org.apache.flink.runtime.jobmaster.JobMaster;
import org.apache.flink.runtime.jobmaster.SlotInfo;
import org.apache.flink.runtime.jobmaster.slotpool.DeclarativeSlotPool;
import org.apache.flink.util.FlinkException;

/** One job's slot pool. Every method needs its JobMaster's main thread. */
final class JobSlots {
    private final JobMaster master;
    private final Set<ResourceID> connected;
    private final ClosedSlots.Members members;

    JobSlots(JobMaster master, Set<ResourceID> connected, ClosedSlots.Members members) {
        this.connected = connected;
        this.master = master;
        this.members = members;
    }

    /** A live view of the JobMaster's TaskManagers. */
    Set<ResourceID> connected() {
        return connected;
    }

    void close(Set<ResourceID> taskManagers) {
        members.close(master, taskManagers);
    }

    /** Leaves a later pod of the same name alone. */
    void disconnect(ResourceID dead) {
        if (connected.stream().anyMatch(id -> PodIds.areSame(id, dead))) {
            CompletableFuture<?> unused =
                    master.disconnectTaskManager(
                            dead, new FlinkException("The TaskManager has died."));
        }
    }

    /** The scheduler then finds none to deploy to, and their TaskManagers keep them. */
    void withholdTheFree() {
        DeclarativeSlotPool pool = members.poolOf(master);
        for (SlotInfo slot : List.copyOf(pool.getAllSlotsInformation())) {
            if (pool.containsFreeSlot(slot.getAllocationId())) {
                pool.reserveFreeSlot(slot.getAllocationId(), ResourceProfile.UNKNOWN);
            }
        }
    }

    /** The TaskManagers then keep their slots when the master stops, as they do when it crashes. */
    void keepBeyondTheMaster() {
        Object service = members.serviceOf(master);
        members.registered.set(service, new KeptSlots(members.registered.get(service)));
    }
}
