package dev.flinkpool.engine;

import dev.flinkpool.plan.Exit;
import dev.flinkpool.plan.PodId;
import dev.flinkpool.plan.Successor;
import java.util.Set;
import org.apache.flink.kubernetes.pool.LeaderTransfer;

/** The last leader, or a TaskManager that went with it. This leader sees their jobs resume. */
final class FormerLeaver implements Leaver {
    private final PodId id;
    private final LeaderTransfer transfer;

    FormerLeaver(PodId id, LeaderTransfer transfer) {
        this.id = id;
        this.transfer = transfer;
    }

    @Override
    public PodId id() {
        return id;
    }

    @Override
    public Exit exit() {
        return Exit.of(Exit.Cause.EVICTED, transfer.cutAt.minus(transfer.took), transfer.cutAt);
    }

    @Override
    public Set<String> jobs() {
        return transfer.jobs;
    }

    @Override
    public Successor successor() {
        return Successor.of(Successor.Kind.NONE);
    }
}
