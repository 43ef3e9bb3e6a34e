package dev.flinkpool.kube;

import dev.flinkpool.plan.Notice;
import dev.flinkpool.plan.Reason;
import dev.flinkpool.pod.Marks;
import java.net.HttpURLConnection;
import java.time.Duration;
import java.util.List;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.ConfigMap;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Volume;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.KubernetesClientException;

/** Keeps the agent's ConfigMap in place, and removes those of other jars once no pod has them. */
public final class AgentMap {
    public static final Rule RIGHT =
            Rule.inNamespace(
                    "",
                    "configmaps",
                    List.of("list", "create", "delete"),
                    "deliver the agent to the TaskManagers");

    private static final Duration CHECK_INTERVAL = Duration.ofMinutes(1);

    private final KubeApi api;
    private final ConfigMap wanted;
    private final String ownerUid;

    private AgentMap(KubeApi api, ConfigMap wanted) {
        this.api = api;
        this.wanted = wanted;
        this.ownerUid = Metadata.label(wanted, Marks.AGENT_LABEL);
    }

    /** Blocks for the first attempt, so that the first TaskManager finds the map. */
    public static void keep(KubeApi api, ConfigMap wanted) {
        if (new Rights(api).has(RIGHT)) {
            AgentMap map = new AgentMap(api, wanted);
            map.create();
            api.repeat("look after the agent's ConfigMap", CHECK_INTERVAL, map::check);
        }
    }

    private void create() {
        try {
            api.client().resource(api.client().getKubernetesSerialization().clone(wanted)).create();
        } catch (KubernetesClientException e) {
            if (e.getCode() != HttpURLConnection.HTTP_CONFLICT) {
                String text =
                        String.format(
                                "New TaskManagers run without the agent until ConfigMap %s can be created: %s",
                                wanted.getMetadata().getName(), KubeApi.describe(e));
                api.announce(Notice.of(Reason.API_ERROR, text));
            }
        }
    }

    private void check() {
        boolean present = false;
        for (ConfigMap map :
                Pages.all(api.client().configMaps().withLabel(Marks.AGENT_LABEL, ownerUid))) {
            String name = map.getMetadata().getName();
            if (name.equals(wanted.getMetadata().getName())) {
                present = true;
            } else if (!isMounted(name)) {
                api.client().resource(map).delete();
            }
        }
        if (!present) {
            create();
        }
    }

    private boolean isMounted(String name) {
        return Pages.all(api.client().pods().withLabel(Marks.OWNER_LABEL, ownerUid)).stream()
                .flatMap(pod -> Metadata.each(pod.getSpec().getVolumes()))
                .map(Volume::getConfigMap)
                .anyMatch(source -> source != null && name.equals(source.getName()));
    }
}
