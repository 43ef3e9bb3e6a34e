package dev.flinkpool.observe;

import dev.flinkpool.config.Fingerprint;
import dev.flinkpool.engine.Observer;
import dev.flinkpool.kube.KubeApi;
import dev.flinkpool.kube.Rule;
import dev.flinkpool.plan.Notice;
import dev.flinkpool.plan.PodView;
import dev.flinkpool.plan.Reason;
import dev.flinkpool.plan.Status;
import java.net.HttpURLConnection;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import org.apache.flink.kubernetes.shaded.com.fasterxml.jackson.databind.node.JsonNodeFactory;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Event;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.EventSourceBuilder;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.ObjectMetaBuilder;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.ObjectReference;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.ObjectReferenceBuilder;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.OwnerReference;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.KubernetesClient;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.KubernetesClientException;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.dsl.base.PatchContext;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.dsl.base.PatchType;
import org.apache.flink.kubernetes.utils.Constants;

/**
 * Writes notices as events of the JobManager's Deployment, which outlives the pods that they are
 * about. An event's name follows from what it says, so no JobManager writes one twice.
 */
public final class KubernetesEvents implements Observer {
    public static final Rule RIGHT =
            Rule.inNamespace(
                    "",
                    "events",
                    List.of("create", "patch"),
                    "show the driver's reports in kubectl describe");

    private static final String COMPONENT = "flink-k8s-pool";
    private static final int LONGEST_MESSAGE = 1024;

    private final KubeApi api;
    private final KubernetesClient client;
    private final OwnerReference jobManager;
    private final EventFilter filter = new EventFilter();
    private boolean outranked;

    public KubernetesEvents(KubeApi api, OwnerReference jobManager) {
        this.api = api;
        this.client = api.client();
        this.jobManager = jobManager;
    }

    @Override
    public void notice(Notice notice) {
        // A deposed JobManager writes nothing.
        outranked |= notice.reason() == Reason.OUTRANKED;
        Instant now = Instant.now();
        PodView pod = notice.pod();
        String identity =
                jobManager.getUid()
                        + notice.reason()
                        + notice.text()
                        + (pod == null ? "" : pod.uid());
        if (!outranked && filter.admits(notice.reason(), identity, now)) {
            Event event =
                    event(notice, jobManager.getName() + "." + Fingerprint.of(identity, 12), now);
            // One attempt only: the log has every report, and an outage needs no more load.
            CompletableFuture<?> unused =
                    api.call(Executors.callable(() -> createOrRenew(event), true));
        }
    }

    /** Only a leader reports its status, so one that was outranked has taken over again. */
    @Override
    public void status(Status status) {
        outranked = false;
    }

    private void createOrRenew(Event event) {
        try {
            client.v1().events().resource(event).create();
        } catch (KubernetesClientException e) {
            if (e.getCode() != HttpURLConnection.HTTP_CONFLICT) {
                throw e;
            }
            String patch =
                    JsonNodeFactory.instance
                            .objectNode()
                            .put("lastTimestamp", event.getLastTimestamp())
                            .toString();
            client.v1()
                    .events()
                    .resource(event)
                    .patch(PatchContext.of(PatchType.JSON_MERGE), patch);
        }
    }

    private Event event(Notice notice, String name, Instant now) {
        String time = now.truncatedTo(ChronoUnit.SECONDS).toString();
        String text = notice.text();
        Event event = new Event();
        event.setMetadata(
                new ObjectMetaBuilder()
                        .withName(name)
                        .withNamespace(client.getNamespace())
                        .addToLabels(Constants.LABEL_APP_KEY, jobManager.getName())
                        .build());
        event.setInvolvedObject(
                reference(
                        jobManager.getApiVersion(),
                        jobManager.getKind(),
                        jobManager.getName(),
                        jobManager.getUid()));
        PodView pod = notice.pod();
        if (pod != null) {
            event.setRelated(reference("v1", "Pod", pod.name(), pod.uid()));
        }
        event.setType(notice.reason().isWarning() ? "Warning" : "Normal");
        event.setReason(notice.reason().toString());
        event.setMessage(
                text.length() > LONGEST_MESSAGE
                        ? text.substring(0, LONGEST_MESSAGE - 3) + "..."
                        : text);
        event.setSource(new EventSourceBuilder().withComponent(COMPONENT).build());
        event.setFirstTimestamp(time);
        event.setLastTimestamp(time);
        event.setCount(1);
        return event;
    }

    private ObjectReference reference(String apiVersion, String kind, String name, String uid) {
        return new ObjectReferenceBuilder()
                .withApiVersion(apiVersion)
                .withKind(kind)
                .withNamespace(client.getNamespace())
                .withName(name)
                .withUid(uid)
                .build();
    }
}
