package dev.flinkpool.internals;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.functions.RichMapFunction;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.connector.datagen.source.DataGeneratorSource;
import org.apache.flink.runtime.execution.SuppressRestartsException;
import org.apache.flink.runtime.state.FunctionInitializationContext;
import org.apache.flink.runtime.state.FunctionSnapshotContext;
import org.apache.flink.streaming.api.checkpoint.CheckpointedFunction;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;

/**
 * What one counting job has done wrong, and the switches that steer it. Its tasks share this JVM.
 */
final class Ledger {
    private static final Map<UUID, Ledger> ALL = new ConcurrentHashMap<>();
    private static final int KEYS = 10;

    /** More than any test waits for, at the usual pace. */
    static final long RECORDS = 20_000;

    /** Long enough for a move that does not wait to open the next task first. */
    private static final Duration SLOW = Duration.ofMillis(400);

    final UUID id = UUID.randomUUID();
    final List<String> faults = new CopyOnWriteArrayList<>();
    final AtomicLong records = new AtomicLong();
    final AtomicLong rewinds = new AtomicLong();
    private final Map<Long, Long> lastByKey = new ConcurrentHashMap<>();
    final Set<Long> seen = ConcurrentHashMap.newKeySet();

    /** The task that has each subtask's one partition. */
    final Map<Integer, Object> consumers = new ConcurrentHashMap<>();

    final AtomicBoolean throwsOnce = new AtomicBoolean();
    private volatile Object thrower;
    volatile boolean failsForGood;
    volatile boolean inputEnds;
    volatile boolean slow;
    volatile boolean holdsBarriers;
    final AtomicInteger snapshots = new AtomicInteger();
    String countersGroup = "default";

    Ledger() {
        ALL.put(id, this);
    }

    void addPipeline(StreamExecutionEnvironment env) {
        UUID job = id;
        DataGeneratorSource<Long> numbers =
                new DataGeneratorSource<>(
                        number -> {
                            Thread.sleep(ALL.get(job).inputEnds ? 0 : 10);
                            return number;
                        },
                        RECORDS,
                        Types.LONG);
        env.setBufferTimeout(10);
        env.fromSource(numbers, WatermarkStrategy.noWatermarks(), "numbers")
                .uid("numbers")
                .setParallelism(1)
                .setMaxParallelism(1)
                .keyBy(number -> number % KEYS, Types.LONG)
                .map(new Counter(id))
                .uid("count")
                .slotSharingGroup(countersGroup);
    }

    /** The job hears of a failure only once that task has closed. */
    boolean hasReplacedTheThrower(int parallelism) {
        return thrower != null
                && !consumers.containsValue(thrower)
                && consumers.size() == parallelism;
    }

    private void takeTime() {
        if (slow) {
            // Unlike a sleep, it outlasts the interrupt of a cancel.
            new CompletableFuture<Boolean>()
                    .completeOnTimeout(true, SLOW.toMillis(), TimeUnit.MILLISECONDS)
                    .join();
        }
    }

    private static final class Counter extends RichMapFunction<Long, Long>
            implements CheckpointedFunction {
        private final UUID job;
        private transient Ledger ledger;
        private transient ValueState<Long> count;

        Counter(UUID job) {
            this.job = job;
        }

        @Override
        public void initializeState(FunctionInitializationContext context) {
            ledger = ALL.get(job);
            count =
                    context.getKeyedStateStore()
                            .getState(new ValueStateDescriptor<>("count", Types.LONG));
            if (ledger.consumers.put(index(), this) != null) {
                ledger.faults.add(
                        "subtask " + index() + " opened before its predecessor had closed");
            }
            ledger.takeTime();
        }

        @Override
        public Long map(Long number) throws IOException {
            if (ledger.throwsOnce.getAndSet(false)) {
                ledger.thrower = this;
                throw new IllegalStateException("Told to throw");
            }
            if (ledger.failsForGood) {
                throw new SuppressRestartsException(new IllegalStateException("Told to fail"));
            }
            long before = Objects.requireNonNullElse(count.value(), 0L);
            if (before != number / KEYS) {
                ledger.faults.add("record " + number + " found the count " + before);
            }
            count.update(before + 1);
            if (!ledger.seen.add(number) && number == 0) {
                ledger.faults.add("the job started again from nothing");
            }
            Long last = ledger.lastByKey.put(number % KEYS, number);
            if (last != null && last >= number) {
                ledger.rewinds.incrementAndGet();
            }
            ledger.records.incrementAndGet();
            return number;
        }

        @Override
        public void snapshotState(FunctionSnapshotContext context) throws InterruptedException {
            while (ledger.holdsBarriers) {
                Thread.sleep(10);
            }
            ledger.snapshots.incrementAndGet();
            ledger.takeTime();
        }

        @Override
        public void close() {
            if (ledger != null) {
                ledger.takeTime();
                ledger.consumers.remove(index(), this);
            }
        }

        private int index() {
            return getRuntimeContext().getTaskInfo().getIndexOfThisSubtask();
        }
    }
}
