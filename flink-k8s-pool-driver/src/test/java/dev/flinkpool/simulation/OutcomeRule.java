package dev.flinkpool.simulation;

import dev.flinkpool.model.Timeline;
import dev.flinkpool.plan.Notice;
import dev.flinkpool.plan.Outcome;
import dev.flinkpool.plan.Reason;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Each handover of one JobManager gets one outcome, in time, and "completed" is the truth. */
final class OutcomeRule {
    static final String LATE = "A handover has no outcome: ";
    static final String UNTRUE = "A handover is called completed, though ";

    private static final Pattern ID = Pattern.compile("\\(handover ([0-9.]+)\\)\\.$");
    private static final Set<Reason> OUTCOMES =
            Arrays.stream(Outcome.values()).map(Outcome::reason).collect(Collectors.toSet());

    private static final class Open {
        long due;
        final Map<Job, Integer> startsBefore = new HashMap<>();
        boolean lostShuffleData;
    }

    private final World world;
    private final Timeline time;
    private final long timeout;
    private final Map<String, Open> open = new HashMap<>();
    private final Set<String> ended = new HashSet<>();
    private Open cutting;
    private boolean outranked;

    OutcomeRule(World world) {
        this.world = world;
        this.time = world.time;
        this.timeout = world.settings.handoverTimeout().toMillis();
    }

    boolean hasOpenHandovers() {
        return !open.isEmpty();
    }

    void heard(Notice notice) {
        outranked |= notice.reason() == Reason.OUTRANKED;
        Matcher named = ID.matcher(notice.text());
        if (!named.find()) {
            return;
        }
        String id = named.group(1);
        time.check(!ended.contains(id), () -> "A handover goes on after its outcome: " + notice);
        Open handover = open.computeIfAbsent(id, first -> opened());
        if (notice.reason() == Reason.HANDOVER_CUT_OVER) {
            cutting = handover;
        } else if (OUTCOMES.contains(notice.reason())) {
            ended.add(id);
            open.remove(id);
        }
        if (notice.reason() == Reason.HANDOVER_COMPLETED) {
            time.check(!handover.lostShuffleData, () -> UNTRUE + "shuffle data is lost");
            handover.startsBefore.forEach(this::checkRanAgain);
        }
    }

    /** The handover that has just cut over ends this worker. */
    void ends(ModelFlink.Worker worker) {
        cutting.lostShuffleData |= worker.holdsShuffleData && worker.slots.isEmpty();
        for (Job job : worker.slots) {
            cutting.startsBefore.putIfAbsent(job, job.starts);
        }
    }

    void tick() {
        open.forEach((id, one) -> time.check(outranked || time.now() <= one.due, () -> LATE + id));
    }

    /** It may wait for room, then be evicted, and then wait for its jobs. */
    private Open opened() {
        Open handover = new Open();
        handover.due = time.now() + 3 * timeout + 10_000;
        return handover;
    }

    private void checkRanAgain(Job job, int before) {
        boolean ranAgain = job.starts > before || job.running;
        boolean cancelled = world.jobs.get(job.id) != job && !world.failedJobs.contains(job.id);
        time.check(ranAgain || cancelled, () -> UNTRUE + job + " does not run");
    }
}
