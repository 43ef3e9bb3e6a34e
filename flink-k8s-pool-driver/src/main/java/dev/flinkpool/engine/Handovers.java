package dev.flinkpool.engine;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toList;

import dev.flinkpool.plan.CheckpointLog;
import dev.flinkpool.plan.HandoverPlanner;
import dev.flinkpool.plan.HandoverStep;
import dev.flinkpool.plan.Move;
import dev.flinkpool.plan.Notice;
import dev.flinkpool.plan.Reason;
import dev.flinkpool.plan.Usage;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import org.jspecify.annotations.Nullable;

/** Carries out handovers: a standby for each busy leaver, checkpoints, and then the cutover. */
final class Handovers {
    /** How long a worker with no slots may take to say whether it is idle. */
    private static final Duration ANSWER_TIME = Duration.ofSeconds(2);

    private final Context context;
    private final Roster roster;
    private final Marking marking;
    private final Map<String, CheckpointLog> checkpoints = new HashMap<>();

    Handovers(Context context, Marking marking) {
        this.context = context;
        this.roster = context.roster;
        this.marking = marking;
    }

    void advance() {
        Map<String, Worker> leavers = new LinkedHashMap<>();
        for (Worker worker : roster.select(worker -> worker.departure != null)) {
            if (roster.contains(worker) && prepare(worker)) {
                leavers.put(worker.pod().uid(), worker);
            }
        }
        leavers.values().removeIf(worker -> !roster.contains(worker));
        serveEvictedFirst(
                leavers.values().stream()
                        .filter(worker -> !worker.leavesWithVolume)
                        .collect(toList()));

        List<Move> moves = new ArrayList<>();
        leavers.values().forEach(worker -> moves.add(moveOf(worker)));
        Set<String> jobs = jobsOf(moves);
        checkpoints
                .entrySet()
                .removeIf(log -> !jobs.contains(log.getKey()) && !log.getValue().running());
        for (HandoverStep step : HandoverPlanner.plan(moves, checkpoints, context.now())) {
            step.checkpoint().forEach(this::checkpoint);
            if (step.cutOver().isEmpty()) {
                step.group().forEach(move -> announceWait(workerOf(move, leavers), step));
            } else {
                cutOver(step, leavers);
            }
        }
    }

    /** Lets an idle worker go, and gives a busy one a standby. True if it awaits a cutover. */
    private boolean prepare(Worker worker) {
        Worker.Departure departure = departureOf(worker);
        if (worker.stopping) {
            if (context.now().isAfter(Objects.requireNonNull(departure.deadline))) {
                dismiss(worker, worker.pod().name() + " did not stop by its deadline.", true);
                context.volumes.bringBack(worker);
            }
            return false;
        }
        Usage usage = context.flink.usage(worker.pod().name());
        String why = Departures.describe(departure.cause);
        if (usage.holdsNothing()) {
            String text = worker.pod().name() + " has no work and leaves at once: " + why + ".";
            context.observer.notice(Notice.of(Reason.IDLE_WORKER_LEFT, text).about(worker.pod));
            dismiss(worker, text, usage.kind() == Usage.Kind.STARTING);
            return false;
        }
        if (departure.standby != null || worker.leavesWithVolume) {
            return true;
        }
        if (usage.kind() == Usage.Kind.UNSURE
                && context.now().isBefore(departure.since.plus(ANSWER_TIME))) {
            return false;
        }
        worker.leavesWithVolume =
                departure.cause == Move.Cause.EVICTED && context.volumes.canFollow(worker);
        if (!worker.leavesWithVolume) {
            pair(worker, roster.add(worker.spec));
        }
        if (departure.cause == Move.Cause.EVICTED) {
            // From now, so that an autoscaler leaves the job's other nodes alone meanwhile.
            marking.moved(usage.jobs().keySet());
        }
        String text =
                String.format(
                        worker.leavesWithVolume
                                ? "Moving %s from %s with its volume: %s."
                                : "Starting a standby for %s on %s: %s.",
                        worker.pod().name(),
                        worker.pod().node(),
                        why);
        roster.announce(worker, Notice.of(Reason.HANDOVER_STARTED, text));
        return true;
    }

    /** Where there is room for only some standbys, those that must leave get them. */
    private static void serveEvictedFirst(List<Worker> leavers) {
        for (Worker needy : leavers) {
            if (departureOf(needy).cause != Move.Cause.EVICTED || warmSince(needy) != null) {
                continue;
            }
            for (Worker donor : leavers) {
                if (departureOf(donor).cause != Move.Cause.EVICTED
                        && warmSince(donor) != null
                        && donor.spec.equals(needy.spec)) {
                    Worker cold = standbyOf(needy);
                    pair(needy, standbyOf(donor));
                    pair(donor, cold);
                    break;
                }
            }
        }
    }

    private void checkpoint(String job) {
        Instant askedAt = context.now();
        CheckpointLog before = checkpoints.getOrDefault(job, CheckpointLog.EMPTY);
        checkpoints.put(job, before.started());
        CompletableFuture<?> unused =
                context.flink
                        .checkpoint(job)
                        .whenComplete(
                                (done, failure) -> {
                                    checkpoints.put(
                                            job,
                                            failure == null
                                                    ? CheckpointLog.completed(
                                                            askedAt, context.now())
                                                    : before.failed(
                                                            context.now(), causeOf(failure)));
                                    context.wake.run();
                                });
    }

    private void announceWait(Worker worker, HandoverStep step) {
        if (!step.detail().equals(worker.awaited)) {
            worker.awaited = step.detail();
            worker.announced.remove(step.reason());
        }
        Instant deadline = departureOf(worker).deadline;
        String left =
                deadline == null
                        ? ""
                        : " (" + Duration.between(context.now(), deadline).toSeconds() + " s left)";
        String text = "Holding " + worker.pod().name() + " until " + step.detail() + left + ".";
        roster.announce(worker, Notice.of(step.reason(), text));
    }

    private void cutOver(HandoverStep step, Map<String, Worker> leavers) {
        List<Worker> going = new ArrayList<>();
        List<Instant> starts = new ArrayList<>();
        for (Move move : step.cutOver()) {
            going.add(workerOf(move, leavers));
            starts.add(move.since());
        }
        Duration took = Duration.between(Collections.min(starts), context.now());
        String text =
                String.format(
                        step.reason() == Reason.HANDOVER_COMPLETED
                                ? "Handed over %s after %d ms: %s."
                                : "Falling back to plain failover for %s after %d ms: %s.",
                        going.stream().map(worker -> worker.pod().name()).collect(joining(", ")),
                        took.toMillis(),
                        step.detail());
        context.observer.notice(Notice.of(step.reason(), text).about(going.get(0).pod).after(took));
        marking.moved(jobsOf(step.cutOver()));
        for (Move move : step.cutOver()) {
            Worker worker = workerOf(move, leavers);
            if (!roster.contains(worker) || hasTakenAnotherJob(worker, move)) {
                continue;
            }
            if (worker.leavesWithVolume) {
                // Reported while it lives, it would free its slots and erase their local state.
                worker.stopping = true;
                context.flink.stop(worker.pod());
            } else {
                dismiss(worker, text, true);
            }
        }
    }

    /** Flink may hand out slots while it hears of the workers before this one. */
    private boolean hasTakenAnotherJob(Worker worker, Move move) {
        Set<String> jobs = context.flink.usage(worker.pod().name()).jobs().keySet();
        return move.cause() != Move.Cause.EVICTED && !move.jobs().keySet().containsAll(jobs);
    }

    private void dismiss(Worker worker, String diagnostics, boolean replace) {
        roster.remove(worker, context.now());
        context.flink.terminated(worker.pod(), diagnostics, replace);
    }

    private Move moveOf(Worker worker) {
        Worker.Departure departure = departureOf(worker);
        return Move.of(
                worker.pod().uid(),
                departure.cause,
                context.flink.usage(worker.pod().name()).jobs(),
                departure.since,
                departure.deadline,
                warmSince(worker));
    }

    private static Set<String> jobsOf(List<Move> moves) {
        Set<String> jobs = new HashSet<>();
        moves.forEach(move -> jobs.addAll(move.jobs().keySet()));
        return jobs;
    }

    private static void pair(Worker leaver, Worker standby) {
        departureOf(leaver).standby = standby;
        standby.replaces = leaver;
    }

    private static @Nullable Instant warmSince(Worker leaver) {
        return leaver.leavesWithVolume ? departureOf(leaver).since : standbyOf(leaver).warmSince;
    }

    private static Worker standbyOf(Worker leaver) {
        return Objects.requireNonNull(departureOf(leaver).standby);
    }

    private static Worker.Departure departureOf(Worker leaver) {
        return Objects.requireNonNull(leaver.departure);
    }

    private static Worker workerOf(Move move, Map<String, Worker> leavers) {
        return Objects.requireNonNull(leavers.get(move.worker()));
    }

    private static String causeOf(Throwable failure) {
        Throwable cause = failure instanceof CompletionException ? failure.getCause() : failure;
        return String.valueOf(cause);
    }
}
