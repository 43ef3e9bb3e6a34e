package dev.flinkpool.cli.check;

import static java.util.stream.Collectors.toList;

import dev.flinkpool.cli.input.Blueprint;
import dev.flinkpool.cli.input.SideBySide;
import dev.flinkpool.kube.StatusMap;
import dev.flinkpool.kube.StoredMove;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.apache.flink.kubernetes.configuration.KubernetesConfigOptions;
import org.apache.flink.kubernetes.shaded.com.fasterxml.jackson.core.JsonProcessingException;
import org.apache.flink.kubernetes.shaded.com.fasterxml.jackson.databind.JsonNode;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.ConfigMap;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.KubernetesClient;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.KubernetesClientException;

/** Reads what an {@link Estimate} needs from a running cluster. */
final class Estimates {
    private static final int MOST_JOBS = 10;

    private Estimates() {}

    static List<Estimate> read(
            KubernetesClient client, Blueprint blueprint, RunningCluster cluster) {
        List<JsonNode> jobs =
                itemsOf(cluster.get("jobs/overview").path("jobs"))
                        .filter(job -> job.path("state").asText().equals("RUNNING"))
                        .limit(MOST_JOBS)
                        .collect(toList());
        if (jobs.isEmpty()) {
            return List.of();
        }
        JsonNode overview = cluster.get("overview");
        List<StoredMove> moves =
                movesOf(client, blueprint.flinkConfig().get(KubernetesConfigOptions.CLUSTER_ID));
        return SideBySide.map(
                        jobs,
                        job -> {
                            String id = job.path("jid").asText();
                            JsonNode config = cluster.get("jobs/" + id + "/checkpoints/config");
                            JsonNode last =
                                    cluster.get("jobs/" + id + "/checkpoints")
                                            .at("/latest/completed");
                            JsonNode vertices = cluster.get("jobs/" + id).path("vertices");
                            // With no checkpoint, the size is not known.
                            return Optional.of(last)
                                    .filter(JsonNode::isObject)
                                    .map(
                                            checkpoint ->
                                                    new Estimate(
                                                            new Estimate.Job(
                                                                    id,
                                                                    Estimate.Restore.of(
                                                                            config.path(
                                                                                            "state_backend")
                                                                                    .asText(),
                                                                            config.path(
                                                                                            "state_changelog_enabled")
                                                                                    .asBoolean()),
                                                                    vertices.size(),
                                                                    checkpoint
                                                                                    .path(
                                                                                            "state_size")
                                                                                    .asLong()
                                                                            / taskManagersOf(
                                                                                    vertices,
                                                                                    overview),
                                                                    checkpoint
                                                                                    .path(
                                                                                            "end_to_end_duration")
                                                                                    .asLong()
                                                                            / 1000.0),
                                                            blueprint.settings().orElseThrow(),
                                                            moves));
                        })
                .stream()
                .flatMap(Optional::stream)
                .collect(toList());
    }

    private static Stream<JsonNode> itemsOf(JsonNode array) {
        return StreamSupport.stream(array.spliterator(), false);
    }

    /** A session's job may use only some. */
    private static long taskManagersOf(JsonNode vertices, JsonNode overview) {
        int all = Math.max(1, overview.path("taskmanagers").asInt());
        double slotsEach = Math.max(1, overview.path("slots-total").asDouble() / all);
        int parallelism =
                itemsOf(vertices)
                        .mapToInt(vertex -> vertex.path("parallelism").asInt())
                        .max()
                        .orElse(1);
        return Math.max(1, Math.min(all, (long) Math.ceil(parallelism / slotsEach)));
    }

    private static List<StoredMove> movesOf(KubernetesClient client, String id) {
        ConfigMap status = client.configMaps().withName(StatusMap.nameOf(id)).get();
        try {
            return status == null ? List.of() : StoredMove.allIn(status.getData());
        } catch (JsonProcessingException e) {
            throw new KubernetesClientException(
                    "The ConfigMap "
                            + StatusMap.nameOf(id)
                            + " is damaged: "
                            + e.getOriginalMessage());
        }
    }
}
