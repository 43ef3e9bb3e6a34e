package dev.flinkpool.simulation;

import static java.util.stream.Collectors.toSet;

import dev.flinkpool.engine.JobsPort;
import dev.flinkpool.plan.JobMove;
import dev.flinkpool.plan.JobState;
import dev.flinkpool.plan.MoveStatus;
import dev.flinkpool.plan.PodId;
import dev.flinkpool.plan.Readiness;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/** The jobs' side of a move. It prepares only what is wanted, and checks the order of a cutover. */
final class ModelMoves implements JobsPort {
    Runnable onCheckpoint = () -> {};
    private final World world;
    private final JobMasters masters;
    private final Preparations preparations;
    private final Activities activities;
    private final Set<String> stopped = new HashSet<>();

    ModelMoves(World world, JobManager host, JobMasters masters) {
        this.world = world;
        this.masters = masters;
        this.preparations = new Preparations(world, host);
        this.activities = new Activities(world, host, masters);
    }

    @Override
    public Map<String, JobState> jobs() {
        Map<String, JobState> states = new HashMap<>();
        world.jobs.values().forEach(job -> states.put(job.id, job.state()));
        return states;
    }

    @Override
    public void want(List<JobMove> moves) {
        Map<PodId, PodId> leaversByStandby = new HashMap<>();
        for (JobMove move : moves) {
            move.successors()
                    .forEach(
                            (leaver, successor) -> {
                                PodId other =
                                        successor.standby() == null
                                                ? null
                                                : leaversByStandby.put(successor.standby(), leaver);
                                world.time.check(
                                        other == null || other.equals(leaver),
                                        () -> "Two leavers have one standby: " + moves);
                            });
        }
        preparations.want(leaversByStandby);
        stopped.clear();
    }

    @Override
    public MoveStatus status(JobMove move) {
        if (move.cutAt() != null) {
            return MoveStatus.after(
                    masters.recovery(
                            move.job(),
                            move.successors().keySet().stream().map(PodId::uid).collect(toSet())));
        }
        Map<PodId, Readiness> readiness = new HashMap<>();
        move.successors()
                .forEach(
                        (leaver, successor) -> {
                            if (successor.standby() != null) {
                                readiness.put(leaver, preparations.of(leaver, successor.standby()));
                            }
                        });
        return MoveStatus.before(activities.latest(move.job()), readiness);
    }

    @Override
    public CompletableFuture<?> checkpoint(String job) {
        onCheckpoint.run();
        return masters.checkpoint(job).thenRun(preparations::checkpointEnded);
    }

    @Override
    public boolean reserve(String job) {
        return activities.reserve(job);
    }

    @Override
    public void cutOver(JobMove move) {
        move.successors().keySet().forEach(leaver -> stopped.add(move.job() + leaver));
    }

    void checkStopped(ModelFlink.Worker worker) {
        worker.slots.forEach(
                job ->
                        world.time.check(
                                stopped.contains(job.id + worker.pod.id()),
                                () -> "Flink hears of a cutover before " + job + " does"));
    }
}
