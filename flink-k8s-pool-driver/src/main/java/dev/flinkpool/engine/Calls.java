package dev.flinkpool.engine;

import dev.flinkpool.plan.Backoff;
import dev.flinkpool.plan.Notice;
import dev.flinkpool.plan.Reason;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Supplier;

/**
 * Paces API calls: one at a time for each object, a growing pause after a failure, and one retry a
 * second in all during an outage. It retries nothing itself; the next pass asks again if need be.
 */
final class Calls {
    private static final int MOST_IN_FLIGHT = 32;
    private static final int FAILURES_OF_AN_OUTAGE = 5;
    private static final Backoff RETRY =
            new Backoff(Duration.ofMillis(100), Duration.ofSeconds(10));

    /** A conflict is normal, and ends when the watch catches up. This many take some 20 s. */
    private static final int CONFLICTS_THAT_LAST = 9;

    private static final Duration OUTAGE_PACE = Duration.ofSeconds(1);
    private static final Duration MEMORY = Duration.ofMinutes(10);

    private final Clock clock;
    private final Observer observer;
    private final Runnable wake;
    private final Set<String> inFlight = new HashSet<>();
    private final Map<String, Failure> failures = new HashMap<>();
    private int unansweredInARow;
    private Instant nextOutageRetry = Instant.MIN;

    Calls(Clock clock, Observer observer, Runnable wake) {
        this.clock = clock;
        this.observer = observer;
        this.wake = wake;
    }

    boolean isInFlight(String object) {
        return inFlight.contains(object);
    }

    boolean hasFailed(String object) {
        return failures.containsKey(object);
    }

    boolean wasRefused(String object) {
        Failure failure = failures.get(object);
        return failure != null && failure.refused;
    }

    /**
     * Starts the call unless it must wait.
     *
     * @param purpose completes "Could not ..."
     */
    <T> void start(
            String object,
            String purpose,
            Supplier<CompletableFuture<Reply<T>>> call,
            Consumer<Reply<T>> then) {
        if (inFlight.size() >= MOST_IN_FLIGHT || isInFlight(object) || !takeTurn(object)) {
            return;
        }
        inFlight.add(object);
        CompletableFuture<?> unused =
                CompletableFuture.completedFuture(call)
                        .thenCompose(Supplier::get)
                        .exceptionally(
                                thrown -> {
                                    observer.fault("make a call to Kubernetes", thrown);
                                    return Reply.failed(Reply.Kind.UNKNOWN, thrown.toString());
                                })
                        .thenAccept(
                                reply -> {
                                    inFlight.remove(object);
                                    observer.guard(
                                            "take in an answer from Kubernetes",
                                            () -> {
                                                record(object, purpose, reply);
                                                then.accept(reply);
                                            });
                                    wake.run();
                                });
    }

    void forgetOldFailures() {
        Instant horizon = clock.instant().minus(MEMORY);
        failures.values().removeIf(failure -> failure.retryAt.isBefore(horizon));
    }

    private boolean takeTurn(String object) {
        Failure failure = failures.get(object);
        if (failure == null) {
            return true;
        }
        Instant now = clock.instant();
        if (now.isBefore(failure.retryAt)) {
            return false;
        }
        if (unansweredInARow >= FAILURES_OF_AN_OUTAGE) {
            if (now.isBefore(nextOutageRetry)) {
                return false;
            }
            nextOutageRetry = now.plus(OUTAGE_PACE);
        }
        return true;
    }

    private void record(String object, String purpose, Reply<?> reply) {
        unansweredInARow = reply.kind() == Reply.Kind.UNKNOWN ? unansweredInARow + 1 : 0;
        if (reply.kind() == Reply.Kind.DONE) {
            failures.remove(object);
            return;
        }
        Failure failure = failures.computeIfAbsent(object, key -> new Failure());
        failure.refused = reply.kind() == Reply.Kind.REFUSED;
        Instant now = clock.instant();
        failure.retryAt =
                now.plus(RETRY.pause(++failure.count, now.toEpochMilli() + object.hashCode()));
        if (reply.kind() == Reply.Kind.STALE && failure.count < CONFLICTS_THAT_LAST) {
            return;
        }
        observer.count(Observer.Counted.API_ERRORS, 1);
        if (!failure.reported && unansweredInARow <= FAILURES_OF_AN_OUTAGE) {
            failure.reported = true;
            observer.notice(
                    Notice.of(
                            Reason.API_ERROR,
                            "Could not " + purpose + "; will keep trying. " + reply.detail()));
        }
    }

    private static final class Failure {
        int count;
        Instant retryAt = Instant.MIN;
        boolean refused;
        boolean reported;
    }
}
