package dev.flinkpool.demo;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.io.ObjectInputStream;
import java.io.Writer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.UUID;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.runtime.execution.SuppressRestartsException;
import org.apache.flink.runtime.state.FunctionInitializationContext;
import org.apache.flink.runtime.state.FunctionSnapshotContext;
import org.apache.flink.streaming.api.checkpoint.CheckpointedFunction;
import org.apache.flink.streaming.api.functions.KeyedProcessFunction;
import org.apache.flink.util.Collector;
import org.jspecify.annotations.Nullable;

/**
 * With exactly-once state, record {@code n} finds that its key has been seen {@code n / KEYS}
 * times. A lost or doubled update breaks that for good, and fails the job.
 *
 * <p>Every record also adds the line {@code <epoch millis> <n> <count in state>} to a file in
 * {@code <folder>/journal}. The journal is no part of any checkpoint, so it shows replays and
 * outages.
 */
public final class CountingTask extends KeyedProcessFunction<Long, Long, Long>
        implements CheckpointedFunction {
    public static final String JOURNAL_FOLDER = "journal";

    /** While this file is in the folder, no checkpoint can finish. */
    public static final String STALL_CHECKPOINTS_FILE = "stall-checkpoints";

    /** While this file is in the folder, a TaskManager that gets a record dies. */
    public static final String CRASH_FILE = "crash";

    /** While this file is in the folder, each record takes 20 ms. */
    public static final String SLOW_FILE = "slow";

    /** While this file is in the folder, a task that starts waits before it restores its state. */
    public static final String HOLD_START_FILE = "hold-start";

    /** While this file is in the folder, a task that has its state waits before it opens. */
    public static final String HOLD_OPEN_FILE = "hold-open";

    /** A task takes as many seconds to close as this file holds. */
    public static final String SLOW_CLOSE_FILE = "slow-close";

    /** Where {@link #SLOW_CLOSE_FILE} slows only the tasks of one pod. */
    public static final String OWN_FOLDER = "/dev/shm";

    /** A task that opens with this file in the folder fails if its predecessor has not closed. */
    public static final String ONE_CONSUMER_FILE = "one-consumer";

    /** The task that finds this file deletes it, and throws. */
    public static final String THROW_ONCE_FILE = "throw-once";

    /** While this file is in the folder, a task that gets a record fails its job for good. */
    public static final String FAIL_FILE = "fail";

    private static final long serialVersionUID = 1L;

    private final String folder;
    private final int ballastMb;
    private final int valueBytes;

    @SuppressWarnings("NullAway.Init")
    private transient ValueState<Long> count;

    @SuppressWarnings("NullAway.Init")
    private transient Ballast ballast;

    @SuppressWarnings("NullAway.Init")
    private transient Writer journal;

    private transient @Nullable FileChannel partition;

    CountingTask(String folder, int ballastMb, int valueBytes) {
        this.valueBytes = valueBytes;
        this.folder = folder;
        this.ballastMb = ballastMb;
    }

    @Override
    public void initializeState(FunctionInitializationContext context) {
        count =
                context.getKeyedStateStore()
                        .getState(new ValueStateDescriptor<>("count", Types.LONG));
        ballast = new Ballast(context.getKeyedStateStore(), ballastMb, valueBytes);
    }

    @Override
    public void open(OpenContext context) throws IOException, InterruptedException {
        awaitRemovalOf(HOLD_OPEN_FILE);
        if (Files.exists(Path.of(folder, ONE_CONSUMER_FILE))) {
            lockPartition(getRuntimeContext().getTaskInfo().getIndexOfThisSubtask());
        }
        Path journals = Files.createDirectories(Path.of(folder, JOURNAL_FOLDER));
        journal = Files.newBufferedWriter(journals.resolve(UUID.randomUUID().toString()));
    }

    @Override
    public void processElement(Long number, Context context, Collector<Long> out) throws Exception {
        if (Files.exists(Path.of(folder, CRASH_FILE))) {
            Runtime.getRuntime().halt(1);
        }
        if (Files.deleteIfExists(Path.of(folder, THROW_ONCE_FILE))) {
            throw new IllegalStateException("The task was told to throw");
        }
        if (Files.exists(Path.of(folder, FAIL_FILE))) {
            throw new SuppressRestartsException(
                    new IllegalStateException("The job was told to fail"));
        }
        if (Files.exists(Path.of(folder, SLOW_FILE))) {
            Thread.sleep(20);
        }
        Long stored = count.value();
        long seen = stored == null ? 0 : stored;
        journal.write(System.currentTimeMillis() + " " + number + " " + seen + "\n");
        journal.flush();
        if (seen != number / DemoJob.KEYS) {
            throw new IllegalStateException(
                    "State is not exactly-once: record " + number + " found the count " + seen);
        }
        ballast.fillOrCheck(context.getCurrentKey(), seen);
        count.update(seen + 1);
        out.collect(number);
    }

    @Override
    public void snapshotState(FunctionSnapshotContext context) throws InterruptedException {
        awaitRemovalOf(STALL_CHECKPOINTS_FILE);
    }

    @Override
    public void close() throws IOException {
        if (journal != null) {
            journal.close();
            Delay.byFile(folder, SLOW_CLOSE_FILE);
            Delay.byFile(OWN_FOLDER, SLOW_CLOSE_FILE);
        }
        if (partition != null) {
            partition.close();
        }
    }

    private void lockPartition(int index) throws IOException {
        partition =
                FileChannel.open(
                        Path.of(folder, "partition-" + index),
                        StandardOpenOption.CREATE,
                        StandardOpenOption.WRITE);
        if (partition.tryLock() == null) {
            throw new IllegalStateException("Partition " + index + " has a consumer already");
        }
    }

    /** The last of a job's code to run before Flink restores keyed state. */
    private void readObject(ObjectInputStream in) throws IOException, ClassNotFoundException {
        in.defaultReadObject();
        try {
            awaitRemovalOf(HOLD_START_FILE);
        } catch (InterruptedException cancelled) {
            throw new InterruptedIOException(cancelled.toString());
        }
    }

    private void awaitRemovalOf(String file) throws InterruptedException {
        while (Files.exists(Path.of(folder, file))) {
            Thread.sleep(100);
        }
    }
}
