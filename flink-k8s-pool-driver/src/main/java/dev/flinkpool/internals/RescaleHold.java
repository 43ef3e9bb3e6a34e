package dev.flinkpool.internals;

import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.Collection;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.apache.flink.api.common.time.Deadline;
import org.apache.flink.runtime.checkpoint.CheckpointCoordinator;
import org.apache.flink.runtime.concurrent.ComponentMainThreadExecutor;
import org.apache.flink.runtime.jobmaster.SlotInfo;
import org.apache.flink.runtime.scheduler.adaptive.AdaptiveScheduler;
import org.apache.flink.runtime.scheduler.adaptive.allocator.JobInformation;
import org.apache.flink.runtime.scheduler.adaptive.allocator.SlotAllocator;
import org.apache.flink.runtime.scheduler.adaptive.allocator.VertexParallelism;
import org.apache.flink.util.function.ThrowingRunnable;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps back the restart with which the adaptive scheduler rescales. Flink's own rules thus decide
 * whether and when a job is rescaled. It lives on the JobMaster's thread, and lets go by itself if
 * the driver falls silent.
 */
final class RescaleHold {
    static final class Members {
        final AdaptiveScheduling.Members scheduler = new AdaptiveScheduling.Members();
        final Class<?> contextType = AdaptiveScheduling.Members.nearby("Executing$Context");
        final HiddenField<Object> context =
                new HiddenField<>(scheduler.executing, "context", contextType);
        final HiddenField<JobInformation> job =
                new HiddenField<>(
                        AdaptiveScheduler.class,
                        "jobInformation",
                        AdaptiveScheduling.Members.nearby("JobGraphJobInformation"));

        Members() throws ReflectiveOperationException {}
    }

    private static final Logger LOG = LoggerFactory.getLogger(RescaleHold.class);
    private static final Duration LEASE = Duration.ofSeconds(20);
    private static final long POLL_MILLIS = 200;

    private final AdaptiveScheduler scheduler;
    private final SlotAllocator allocator;
    private final ComponentMainThreadExecutor mainThread;
    private final Members members;
    private volatile Duration timeout = Duration.ZERO;
    private volatile Deadline lease = Deadline.now();
    private volatile @Nullable Restart latest;

    RescaleHold(
            AdaptiveScheduler scheduler,
            SlotAllocator allocator,
            ComponentMainThreadExecutor mainThread,
            Members members) {
        this.scheduler = scheduler;
        this.allocator = allocator;
        this.mainThread = mainThread;
        this.members = members;
    }

    /** For any thread. */
    void renew(Duration longest) {
        timeout = longest;
        lease = Deadline.fromNow(LEASE);
    }

    /** The last that was held, whether or not it still is. For any thread. */
    Optional<Restart> latest() {
        return Optional.ofNullable(latest);
    }

    JobInformation job() {
        return members.job.get(scheduler);
    }

    Collection<? extends SlotInfo> slots() {
        return members.scheduler.slots.get(scheduler).getAllSlotsInformation();
    }

    /** Empty while the job has fewer slots than its lower bounds. */
    Optional<VertexParallelism> parallelism() {
        return allocator.determineParallelism(job(), slots());
    }

    boolean hasAllSlots() {
        return slots().size()
                >= allocator.calculateRequiredSlots(job().getVertices()).getTotalResourceCount();
    }

    void standBeforeTheDecision() {
        Object state = members.scheduler.state.get(scheduler);
        if (members.scheduler.executing.isInstance(state)
                && !Proxy.isProxyClass(members.context.get(state).getClass())) {
            members.context.set(state, Proxies.of(members.contextType, new Decisions(state)));
        }
    }

    private boolean isWorthHolding(Object executing) {
        CheckpointCoordinator checkpoints =
                members.scheduler.graph.get(executing).getCheckpointCoordinator();
        return lease.hasTimeLeft()
                && checkpoints != null
                && checkpoints.isPeriodicCheckpointingConfigured();
    }

    /** What one run of the job asks of its scheduler. */
    private final class Decisions implements InvocationHandler {
        private final Object executing;
        private boolean hasFailed;
        private @Nullable Restart held;

        Decisions(Object executing) {
            this.executing = executing;
        }

        @Override
        public @Nullable Object invoke(Object proxy, Method method, Object @Nullable [] arguments)
                throws Throwable {
            method.setAccessible(true);
            hasFailed |= method.getName().equals("howToHandleFailure");
            if (method.getName().equals("goToRestarting") && !hasFailed) {
                if (held == null && isWorthHolding(executing)) {
                    held = new Restart(executing, method, Objects.requireNonNull(arguments));
                    latest = held;
                    held.pollLater();
                }
                if (held != null) {
                    return null;
                }
            }
            Object answer = Proxies.passOn(scheduler, method, arguments);
            Optional.ofNullable(held).ifPresent(Restart::isHeld);
            return answer;
        }
    }

    /** One call that has been kept back. */
    final class Restart {
        final Instant since = Instant.now();
        private final Deadline due = Deadline.fromNow(timeout);
        private final Object executing;
        private final Method call;
        private final Object[] arguments;
        volatile @Nullable Instant endedAt;

        private Restart(Object executing, Method call, Object[] arguments) {
            this.executing = executing;
            this.call = call;
            this.arguments = arguments;
        }

        /**
         * Whatever else takes the job out of its state either rescales it, or has Flink decide
         * afresh.
         */
        boolean isHeld() {
            if (endedAt == null && !members.scheduler.state.get(scheduler).equals(executing)) {
                endedAt = Instant.now();
            }
            return endedAt == null;
        }

        /** It stays held while a restart would leave the job waiting for slots. */
        boolean release() {
            Optional<VertexParallelism> next = isHeld() ? parallelism() : Optional.empty();
            if (next.isEmpty()) {
                return false;
            }
            endedAt = Instant.now();
            Object[] current =
                    Arrays.stream(arguments)
                            .map(one -> one instanceof VertexParallelism ? next.get() : one)
                            .toArray();
            ThrowingRunnable.unchecked(() -> call.invoke(scheduler, current)).run();
            return true;
        }

        private void pollLater() {
            Future<?> unused = mainThread.schedule(this::poll, POLL_MILLIS, TimeUnit.MILLISECONDS);
        }

        private void poll() {
            if ((due.isOverdue() || lease.isOverdue()) && release()) {
                LOG.warn(
                        "Flink rescales job {} by itself, since the driver has not done so in time.",
                        members.scheduler.graph.get(executing).getJobID());
            } else if (isHeld()) {
                pollLater();
            }
        }
    }
}
