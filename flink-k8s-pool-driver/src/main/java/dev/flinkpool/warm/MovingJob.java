package dev.flinkpool.warm;

import dev.flinkpool.internals.WarmControl;
import dev.flinkpool.plan.Readiness;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.apache.flink.runtime.clusterframework.types.ResourceID;
import org.apache.flink.util.concurrent.FutureUtils;
import org.jspecify.annotations.Nullable;

/** The preparations for one job, from the first standby's boot until the job runs again. */
final class MovingJob {
    /** Several passes. Work that the engine has not asked about for so long is ended. */
    private static final Duration UNWANTED = Duration.ofSeconds(2);

    private static final Duration RETRY = Duration.ofMillis(500);

    /** A job that stands still for so long gains nothing from a standby that waits for it. */
    private static final Duration PATIENCE = Duration.ofSeconds(10);

    final WarmControl control;
    private final Workshop shop;
    private final Map<Standby, Wanted> preparations = new HashMap<>();
    private final Instant start;
    private @Nullable Crew crew;
    private Instant outlineAskedAt = Instant.MIN;
    private Instant wantedAt;
    private @Nullable CompletableFuture<Instant> told;

    MovingJob(Workshop shop, WarmControl control) {
        this.shop = shop;
        this.control = control;
        this.start = shop.now();
        this.wantedAt = start;
    }

    Readiness prepare(ResourceID leaver, Standby standby) {
        wantedAt = shop.now();
        if (preparations.isEmpty()) {
            control.keepPlaces();
        }
        Crew known = crew;
        if (known == null) {
            askForOutline();
            return shop.hasPassed(PATIENCE, start) ? Readiness.ALWAYS : Readiness.UNASKED;
        }
        Wanted wanted =
                preparations.computeIfAbsent(
                        standby,
                        first -> new Wanted(new Preparation(shop, known, leaver, standby)));
        wanted.at = wantedAt;
        return wanted.preparation.advance(leaver);
    }

    /** For a change of leader, in which every task restarts. */
    Readiness keepStateAtHand() {
        wantedAt = shop.now();
        Crew known = crew;
        if (known == null) {
            askForOutline();
        } else if (told == null) {
            told = known.tellAll().handleAsync(this::toldAt, shop.mainThread);
        }
        if (told != null && told.isDone()) {
            return Readiness.of(told.join(), "");
        }
        return shop.hasPassed(UNWANTED, start) ? Readiness.ALWAYS : Readiness.UNASKED;
    }

    private Instant toldAt(@Nullable Object done, @Nullable Throwable failure) {
        if (failure != null) {
            shop.observer.fault("have a job's TaskManagers keep their state", failure);
        }
        return shop.now();
    }

    /** A restart or a rescale may have brought TaskManagers that keep no copies yet. */
    CompletableFuture<?> beforeCheckpoint() {
        return crew == null
                ? CompletableFuture.completedFuture(true)
                : crew.tellAll()
                        .thenApply(all -> true)
                        .completeOnTimeout(false, RETRY.toMillis(), TimeUnit.MILLISECONDS)
                        .handleAsync(this::toldAt, shop.mainThread);
    }

    CompletableFuture<?> catchUp() {
        return FutureUtils.waitForAll(
                preparations.values().stream()
                        .map(wanted -> wanted.preparation.catchUp())
                        .collect(Collectors.toList()));
    }

    void cutOver(ResourceID leaver, Predicate<ResourceID> isGranted) {
        if (crew != null) {
            crew.hasLeft(leaver);
        }
        preparations.forEach(
                (standby, wanted) -> {
                    if (wanted.preparation.isFor(leaver) && isGranted.test(standby.id)) {
                        standby.mayHaveTasks = true;
                        standby.takeovers++;
                        CompletableFuture<?> unused =
                                wanted.preparation
                                        .takeOver()
                                        .thenRunAsync(() -> standby.takeovers--, shop.mainThread);
                    }
                });
    }

    void restarting() {
        wantedAt = shop.now();
        preparations.values().forEach(wanted -> wanted.at = wantedAt);
    }

    /** Ends what is no longer wanted. True if that is everything. */
    boolean tidy() {
        if (shop.hasPassed(UNWANTED, wantedAt)) {
            end();
            return true;
        }
        for (Map.Entry<Standby, Wanted> entry : Map.copyOf(preparations).entrySet()) {
            if (shop.hasPassed(UNWANTED, entry.getValue().at)) {
                preparations.remove(entry.getKey());
                entry.getValue().preparation.end();
                Objects.requireNonNull(crew).hasLeft(entry.getKey().id);
            }
        }
        if (crew != null) {
            crew.renewIfDue();
        }
        return false;
    }

    void end() {
        control.forgetPlaces();
        preparations.values().forEach(wanted -> wanted.preparation.end());
        if (crew != null) {
            crew.finish();
        }
    }

    private void askForOutline() {
        if (shop.hasPassed(RETRY, outlineAskedAt)) {
            outlineAskedAt = shop.now();
            CompletableFuture<?> unused =
                    control.outline()
                            .whenCompleteAsync(
                                    (outline, failure) -> {
                                        if (failure != null) {
                                            shop.observer.fault("read a job's outline", failure);
                                        } else if (crew == null && outline.isPresent()) {
                                            crew = new Crew(shop, control, outline.get());
                                        }
                                    },
                                    shop.mainThread);
        }
    }

    private static final class Wanted {
        final Preparation preparation;
        Instant at = Instant.MIN;

        Wanted(Preparation preparation) {
            this.preparation = preparation;
        }
    }
}
