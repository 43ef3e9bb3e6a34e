package dev.flinkpool.engine;

import dev.flinkpool.plan.PodId;
import dev.flinkpool.plan.Standing;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;

/** Ranks the workers for a scale-in. */
final class Standings {
    private Standings() {}

    static Map<PodId, Standing> of(Context context) {
        List<Worker> workers = context.roster.select(Worker::isGranted);
        Map<String, Long> countByNode =
                workers.stream()
                        .collect(Collectors.groupingBy(Standings::nodeOf, Collectors.counting()));
        Map<PodId, Standing> standings = new HashMap<>();
        for (Worker worker : workers) {
            standings.put(
                    worker.pod().id(),
                    Standing.PLAIN.toBuilder()
                            .leaving(worker.exit() != null)
                            .draining(context.view.nodes().isDraining(worker.pod()))
                            .shared(context.usage(worker).jobs().size() > 1)
                            .pool(
                                    context.pool(worker.pool())
                                            .map(context.pools::indexOf)
                                            .orElse(Integer.MAX_VALUE))
                            .affinity(context.cluster.affinityOf(worker.pod()))
                            .neighbours(
                                    Math.toIntExact(
                                            countByNode.getOrDefault(nodeOf(worker), 1L) - 1))
                            .node(nodeOf(worker))
                            .build());
        }
        return standings;
    }

    private static String nodeOf(Worker worker) {
        return Objects.requireNonNullElse(worker.pod().node(), "");
    }
}
