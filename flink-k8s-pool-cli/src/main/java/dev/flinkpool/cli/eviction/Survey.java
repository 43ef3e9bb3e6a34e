package dev.flinkpool.cli.eviction;

import dev.flinkpool.cli.report.CommandException;
import dev.flinkpool.cli.report.Exit;
import dev.flinkpool.kube.Pages;
import java.net.HttpURLConnection;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.ConfigMap;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.HasMetadata;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.KubernetesResourceList;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Node;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.policy.v1.PodDisruptionBudget;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.KubernetesClient;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.KubernetesClientException;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.dsl.Listable;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.dsl.MixedOperation;
import org.apache.flink.kubernetes.utils.Constants;

/**
 * Reads all namespaces, with one paged list for each kind. Where the user may not, it reads their
 * own namespace or nothing, and says so.
 */
public final class Survey {
    public static final Map<String, String> NATIVE_FLINK =
            Map.of(Constants.LABEL_TYPE_KEY, Constants.LABEL_TYPE_NATIVE_TYPE);
    public static final String PODS = "pods";
    public static final String NODES = "nodes";
    public static final String CONFIG_MAPS = "configmaps";

    private static final String NOWHERE = "";

    private final KubernetesClient client;

    /** For each resource that was refused, the one namespace in which it was read. */
    private final Map<String, String> narrowed = new HashMap<>();

    private final Map<String, String> notes = new TreeMap<>();

    public Survey(KubernetesClient client) {
        this.client = client;
    }

    public static String key(HasMetadata object) {
        return key(object.getMetadata().getNamespace(), object.getMetadata().getName());
    }

    public static String key(String namespace, String name) {
        return namespace + "/" + name;
    }

    /** The key of the cluster that one of Flink's pods belongs to. */
    public static String clusterOf(HasMetadata pod) {
        return key(
                pod.getMetadata().getNamespace(),
                pod.getMetadata().getLabels().getOrDefault(Constants.LABEL_APP_KEY, ""));
    }

    /** For a kind that a report cannot do without: it throws if nothing of it may be read. */
    public <T extends HasMetadata> void require(
            String resource,
            MixedOperation<T, ? extends KubernetesResourceList<T>, ?> kind,
            Map<String, String> labels,
            Consumer<T> each) {
        if (!read(resource, kind, labels, each, "Flink clusters elsewhere are left out.")) {
            throw new CommandException(
                    Exit.NO_ANSWER,
                    "You may not list "
                            + resource
                            + ", in all namespaces or in '"
                            + client.getNamespace()
                            + "'. Ask for that right, or pass --namespace with one in which you have it.");
        }
    }

    public EvictionRules rules() {
        List<PodDisruptionBudget> budgets = new ArrayList<>();
        read(
                "poddisruptionbudgets",
                client.policy().v1().podDisruptionBudget(),
                Map.of(),
                budgets::add,
                "A budget that was not read may hold a pod that is shown as free.");
        return new EvictionRules(budgets);
    }

    /** By {@link #key}. */
    public Map<String, ConfigMap> configMaps(Map<String, String> labels) {
        Map<String, ConfigMap> maps = new HashMap<>();
        read(
                CONFIG_MAPS,
                client.configMaps(),
                labels,
                map -> maps.put(key(map), map),
                "They hold each cluster's configuration and version.");
        return maps;
    }

    public void nodes(Consumer<Node> each) {
        if (!list(client.nodes(), each)) {
            narrowed.put(NODES, NOWHERE);
            notes.put(NODES, "You may not list nodes.");
        }
    }

    public boolean sawAll(String resource) {
        return !narrowed.containsKey(resource);
    }

    public boolean saw(String resource, String namespace) {
        return narrowed.getOrDefault(resource, namespace).equals(namespace);
    }

    /** A sentence or two for each right that was missing. */
    public List<String> notes() {
        return List.copyOf(notes.values());
    }

    private <T extends HasMetadata> boolean read(
            String resource,
            MixedOperation<T, ? extends KubernetesResourceList<T>, ?> kind,
            Map<String, String> labels,
            Consumer<T> each,
            String consequence) {
        if (list(kind.inAnyNamespace().withLabels(labels), each)) {
            return true;
        }
        boolean inOwn = list(kind.withLabels(labels), each);
        narrowed.put(resource, inOwn ? client.getNamespace() : NOWHERE);
        notes.put(
                resource,
                "You may not list "
                        + resource
                        + (inOwn
                                ? " in all namespaces, so only "
                                        + client.getNamespace()
                                        + " was read. "
                                : ". ")
                        + consequence);
        return inOwn;
    }

    /** Returns false if the user may not. */
    private static <T extends HasMetadata> boolean list(
            Listable<? extends KubernetesResourceList<T>> source, Consumer<T> each) {
        try {
            Pages.read(
                    source,
                    (List<T> page) -> {
                        for (T object : page) {
                            // They take most of an object's memory.
                            object.getMetadata().setManagedFields(List.of());
                            each.accept(object);
                        }
                    });
            return true;
        } catch (KubernetesClientException e) {
            if (e.getCode() != HttpURLConnection.HTTP_FORBIDDEN) {
                throw e;
            }
            return false;
        }
    }
}
