package dev.flinkpool.flink;

import dev.flinkpool.plan.Usage;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Asks a TaskManager with no slots whether it still holds shuffle data. It lives on the main
 * thread.
 */
final class IdleProbe {
    private static final Duration INTERVAL = Duration.ofSeconds(3);
    private static final Duration SHELF_LIFE = Duration.ofSeconds(10);

    private final Supplier<CompletableFuture<Boolean>> canBeReleased;
    private final Clock clock;
    private Usage.Kind answer = Usage.Kind.UNSURE;
    private Instant answeredAt = Instant.MIN;
    private @Nullable Object question;

    /**
     * @param canBeReleased completes on the main thread
     */
    IdleProbe(Supplier<CompletableFuture<Boolean>> canBeReleased, Clock clock) {
        this.canBeReleased = canBeReleased;
        this.clock = clock;
    }

    /** It has slots, so no answer so far, and none on its way, says anything about it. */
    void reset() {
        answeredAt = Instant.MIN;
        question = null;
    }

    Usage.Kind kind() {
        Instant now = clock.instant();
        if (question == null && now.isAfter(answeredAt.plus(INTERVAL))) {
            Object asked = new Object();
            question = asked;
            CompletableFuture<?> unused =
                    canBeReleased
                            .get()
                            .whenComplete(
                                    (idle, failure) ->
                                            answered(asked, failure == null ? idle : null));
        }
        return now.isAfter(answeredAt.plus(SHELF_LIFE)) ? Usage.Kind.UNSURE : answer;
    }

    private void answered(Object asked, @Nullable Boolean idle) {
        if (asked.equals(question)) {
            question = null;
            answeredAt = clock.instant();
            answer =
                    idle == null
                            ? Usage.Kind.UNSURE
                            : idle ? Usage.Kind.IDLE : Usage.Kind.SHUFFLE_DATA;
        }
    }
}
