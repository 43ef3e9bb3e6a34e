package dev.flinkpool.demo;

import org.apache.flink.runtime.state.FunctionInitializationContext;
import org.apache.flink.runtime.state.FunctionSnapshotContext;
import org.apache.flink.streaming.api.checkpoint.CheckpointedFunction;
import org.apache.flink.streaming.api.functions.KeyedProcessFunction;
import org.apache.flink.util.Collector;

/** A second stateful operator. The stamps of its {@link Ballast} show a lost or doubled update. */
final class SecondTask extends KeyedProcessFunction<Long, Long, Long>
        implements CheckpointedFunction {
    private static final long serialVersionUID = 1L;

    private final int ballastMb;

    @SuppressWarnings("NullAway.Init")
    private transient Ballast ballast;

    SecondTask(int ballastMb) {
        this.ballastMb = ballastMb;
    }

    @Override
    public void initializeState(FunctionInitializationContext context) {
        ballast = new Ballast(context.getKeyedStateStore(), ballastMb, Ballast.USUAL_CHUNK_BYTES);
    }

    @Override
    public void processElement(Long number, Context context, Collector<Long> out) throws Exception {
        ballast.fillOrCheck(context.getCurrentKey(), number / DemoJob.KEYS);
    }

    @Override
    public void snapshotState(FunctionSnapshotContext context) {}
}
