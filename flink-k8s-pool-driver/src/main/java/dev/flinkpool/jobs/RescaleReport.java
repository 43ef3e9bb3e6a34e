package dev.flinkpool.jobs;

import dev.flinkpool.plan.Activity;
import dev.flinkpool.plan.HandoverPhase;
import dev.flinkpool.plan.MoveReport;
import dev.flinkpool.plan.Notice;
import dev.flinkpool.plan.Outcome;
import dev.flinkpool.plan.Reason;
import dev.flinkpool.plan.Recovery;
import dev.flinkpool.plan.Verdict;
import java.time.Duration;
import java.time.Instant;
import java.util.Locale;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What users hear of one rescale. */
final class RescaleReport {
    private final MoveContext context;
    private final String job;
    private final Instant since;
    private String change = "";
    private boolean hasOutcome;
    private @Nullable MoveReport reported;

    RescaleReport(MoveContext context, String job, Instant since) {
        this.context = context;
        this.job = job;
        this.since = since;
    }

    boolean hasOutcome() {
        return hasOutcome;
    }

    void planned(String latest, boolean tooLarge) {
        if (!latest.equals(change)) {
            change = latest;
            context.say(
                    Reason.RESCALE_STARTED,
                    "Job %s is to go %s. It runs on %s.",
                    job,
                    change,
                    tooLarge
                            ? "for one checkpoint only, since its state could not be fetched within handover.timeout"
                            : "until its state is there");
        }
    }

    /**
     * @param waitsFor completes "It waits until ..."
     */
    void stands(HandoverPhase phase, String waitsFor, @Nullable Instant cutAt) {
        MoveReport latest = standing(phase, cutAt).waitsFor(waitsFor).build();
        if (!hasOutcome && !latest.equals(reported)) {
            reported = latest;
            context.observer.moved(latest);
        }
    }

    void goesWithoutCheckpoint(Duration patience) {
        context.say(
                Reason.RESCALE_NO_CHECKPOINT,
                "Job %s has taken no checkpoint in %d s, as happens under back-pressure. It is rescaled from its last one.",
                job,
                patience.toSeconds());
    }

    void leftToFlink(String why) {
        context.say(
                Reason.RESCALE_LEFT_TO_FLINK,
                "Flink rescales job %s by itself, since %s.",
                job,
                why);
    }

    /**
     * @param planned false if something else restarted the job first
     */
    void completed(Instant stopped, Instant running, Recovery recovery, boolean planned) {
        Duration pause = Duration.between(stopped, running);
        Verdict verdict =
                planned
                        ? Verdict.of(Outcome.COMPLETED, "it restarted once")
                        : Verdict.of(
                                Outcome.ENDED_EARLY, "it restarted before its state was fetched");
        end(
                standing(HandoverPhase.DONE, stopped).verdict(verdict.resumed(stopped, recovery)),
                Notice.of(
                                Reason.RESCALE_COMPLETED,
                                String.format(
                                        Locale.ROOT,
                                        planned
                                                ? "Job %s has gone %s, as its resource requirements asked. It restarted once, and stood still for %d ms%s."
                                                : "Job %s was to go %s, but restarted before its state was fetched. It stood still for %d ms%s.",
                                        job,
                                        change,
                                        pause.toMillis(),
                                        recovery.phasesSince(stopped)))
                        .timed(Duration.between(since, stopped), pause));
    }

    void yielded(Activity activity) {
        calledOff(
                "The rescale of job "
                        + job
                        + " yields, since the job is "
                        + activity.explanation()
                        + ".");
    }

    void notResumed(Instant stopped) {
        String why = "Job " + job + " has not run again at its new parallelism.";
        end(
                standing(HandoverPhase.DONE, stopped).verdict(Verdict.of(Outcome.NOT_RESUMED, why)),
                Notice.of(Reason.RESCALE_CALLED_OFF, why));
    }

    void lost() {
        calledOff(
                "The rescale of job "
                        + job
                        + " is no longer followed, since the job has ended, or Flink has decided afresh.");
    }

    private void calledOff(String why) {
        end(
                standing(HandoverPhase.ABORTED, null).verdict(Verdict.of(Outcome.CALLED_OFF, why)),
                Notice.of(Reason.RESCALE_CALLED_OFF, why));
    }

    private MoveReport.Builder standing(HandoverPhase phase, @Nullable Instant cutAt) {
        return MoveReport.builder()
                .id(MoveReport.RESCALE + job + "." + since.toEpochMilli())
                .what("job " + job)
                .why(("it is rescaled " + change).strip())
                .since(since)
                .jobs(Set.of(job))
                .phase(phase)
                .waitsFor("")
                .deadline(
                        Objects.requireNonNullElse(cutAt, since)
                                .plus(context.settings.handoverTimeout()))
                .cutAt(cutAt);
    }

    private void end(MoveReport.Builder move, Notice outcome) {
        if (!hasOutcome) {
            hasOutcome = true;
            context.observer.notice(outcome);
            context.observer.moved(move.build());
        }
    }
}
