package dev.flinkpool.internals;

import java.io.IOException;
import java.util.concurrent.FutureTask;
import org.apache.flink.runtime.checkpoint.CheckpointOptions;
import org.apache.flink.runtime.state.CheckpointStreamFactory;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.api.operators.OperatorSnapshotFutures;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;

/** An operator that goes wrong on request. */
final class FaultyTask extends AbstractStreamOperator<Long>
        implements OneInputStreamOperator<Long, Long> {
    static final String MESSAGE = "The job's own fault";

    enum Fault {
        NONE,
        THROWS,
        CHECKPOINT_STALLS,
        CHECKPOINT_IS_DECLINED
    }

    static volatile Fault fault = Fault.NONE;

    @Override
    public void processElement(StreamRecord<Long> record) {
        if (fault == Fault.THROWS) {
            throw new IllegalStateException(MESSAGE);
        }
    }

    @Override
    public OperatorSnapshotFutures snapshotState(
            long id, long timestamp, CheckpointOptions options, CheckpointStreamFactory streams) {
        OperatorSnapshotFutures snapshot = new OperatorSnapshotFutures();
        if (fault == Fault.CHECKPOINT_STALLS || fault == Fault.CHECKPOINT_IS_DECLINED) {
            snapshot.setOperatorStateRawFuture(
                    new FutureTask<>(
                            () -> {
                                while (fault == Fault.CHECKPOINT_STALLS) {
                                    Thread.sleep(10);
                                }
                                throw new IOException("The storage is away");
                            }));
        }
        return snapshot;
    }
}
