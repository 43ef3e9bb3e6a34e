package dev.flinkpool.jobs;

import dev.flinkpool.plan.Activity;
import dev.flinkpool.plan.Notice;
import dev.flinkpool.plan.Reason;
import dev.flinkpool.plan.Recovery;
import java.time.Duration;
import java.time.Instant;
import java.util.Locale;

/** What users hear of one rescale. */
final class RescaleReport {
    private final MoveContext context;
    private final String job;
    private final Instant since;
    private String change = "";
    private boolean hasOutcome;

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
        end(
                Notice.of(
                                Reason.RESCALE_COMPLETED,
                                String.format(
                                        Locale.ROOT,
                                        planned
                                                ? "Job %s has gone %s, as its resource requirements asked. It restarted once, and stood still for %d ms%s."
                                                : "Job %s was to go %s, but restarted before all was ready. It stood still for %d ms%s.",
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

    void notResumed() {
        calledOff("Job " + job + " has not run again at its new parallelism.");
    }

    void lost() {
        calledOff(
                "The rescale of job "
                        + job
                        + " is no longer followed, since the job has ended, or Flink has decided afresh.");
    }

    private void calledOff(String why) {
        end(Notice.of(Reason.RESCALE_CALLED_OFF, why));
    }

    private void end(Notice outcome) {
        if (!hasOutcome) {
            hasOutcome = true;
            context.observer.notice(outcome);
        }
    }
}
