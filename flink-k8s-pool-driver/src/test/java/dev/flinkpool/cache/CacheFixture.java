package dev.flinkpool.cache;

import dev.flinkpool.config.PoolSettings;
import dev.flinkpool.pod.ModelJson;
import dev.flinkpool.pod.WorkloadFactory;
import java.time.Clock;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.kubernetes.kubeclient.FlinkPod;
import org.apache.flink.kubernetes.shaded.com.fasterxml.jackson.databind.JsonNode;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Affinity;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.ContainerBuilder;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.NodeAffinity;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.NodeSelector;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.NodeSelectorTerm;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Pod;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.PodBuilder;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.PodSpec;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.PodTemplateSpec;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.apps.ReplicaSet;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.utils.Serialization;
import org.apache.flink.runtime.clusterframework.TaskExecutorProcessUtils;
import org.mockito.Mockito;

/** A user's pod and options, a cluster's objects, and the pod that the driver makes of them. */
final class CacheFixture implements ObjectReader, Topology {
    static final String ZONE = "topology.kubernetes.io/zone";
    static final String REGION = "topology.kubernetes.io/region";

    final List<String> log = new ArrayList<>();
    final List<String> reads = new ArrayList<>();
    final Set<String> forbiddenKinds = new HashSet<>();
    final Map<String, Map<String, String>> nodes = new HashMap<>();
    final List<String> occupiedNodes = new ArrayList<>();
    boolean serverDown;

    private final Map<String, JsonNode> objects = new HashMap<>();
    private final Configuration config = new Configuration();
    private final ContainerBuilder main = new ContainerBuilder();
    private final Clock clock = Mockito.mock(Clock.class);
    private Pod pod = new PodBuilder().withNewMetadata().and().withNewSpec().and().build();
    private Instant now = Instant.EPOCH;
    private CacheAffinity affinity;
    private WorkloadFactory factory;

    CacheFixture() {
        Mockito.when(clock.instant()).thenAnswer(call -> now);
        config.setString("kubernetes.cluster-id", "orders");
        config.setString("taskmanager.memory.process.size", "1g");
        config.setString("taskmanager.rpc.port", "6122");
        config.setString("kubernetes.container.image.ref", "flink");
        set("workload", "replicaset");
    }

    CacheFixture set(String option, String value) {
        config.setString(PoolSettings.KEY_PREFIX + option, value);
        return this;
    }

    /** Starts the user's pod anew from this spec. */
    CacheFixture spec(String yaml) {
        pod.setSpec(Serialization.unmarshal(yaml, PodSpec.class));
        return this;
    }

    CacheFixture label(String key, String value) {
        pod = new PodBuilder(pod).editMetadata().addToLabels(key, value).and().build();
        return this;
    }

    CacheFixture require(String dataset) {
        return label("fluid.io/dataset." + dataset + ".sched", "required");
    }

    CacheFixture mount(String claim) {
        return mount(claim, null);
    }

    CacheFixture mount(String claim, String propagation) {
        pod =
                new PodBuilder(pod)
                        .editSpec()
                        .addNewVolume()
                        .withName("volume-" + claim)
                        .withNewPersistentVolumeClaim(claim, false)
                        .and()
                        .and()
                        .build();
        main.addNewVolumeMount()
                .withName("volume-" + claim)
                .withMountPath("/" + claim)
                .withMountPropagation(propagation)
                .and();
        return this;
    }

    CacheFixture claim(String name, String labels) {
        return put(
                "/api/v1/namespaces/default/persistentvolumeclaims/" + name,
                "{metadata: {labels: {" + labels + "}}}");
    }

    CacheFixture fluid(String kinds, String name, String yaml) {
        return put("/apis/data.fluid.io/v1alpha1/namespaces/default/" + kinds + "/" + name, yaml);
    }

    /** A Dataset with these required node terms, and the claim that Fluid makes for it. */
    CacheFixture dataset(String name, String... terms) {
        String affinity =
                "{nodeAffinity: {required: {nodeSelectorTerms: ["
                        + String.join(",", terms)
                        + "]}}}";
        return claim(name, cacheKey(name) + ": 'true'")
                .fluid("datasets", name, "{spec: " + (terms.length == 0 ? "{}" : affinity) + "}");
    }

    CacheFixture profile(String pluginsProfile) {
        objects.put(
                "/api/v1/namespaces/fluid-system/configmaps/webhook-plugins",
                Serialization.unmarshal(
                        Serialization.asJson(
                                Map.of("data", Map.of("pluginsProfile", pluginsProfile))),
                        JsonNode.class));
        return set("cache.profile", "fluid-system/webhook-plugins");
    }

    /** A node in region {@code r-<first letter of the zone>} that caches these datasets. */
    CacheFixture node(String name, String zone, String... datasets) {
        Map<String, String> labels = new HashMap<>();
        labels.put(ZONE, zone);
        labels.put(REGION, "r-" + zone.charAt(0));
        for (String dataset : datasets) {
            labels.put(cacheKey(dataset), "true");
        }
        nodes.put(name, labels);
        return this;
    }

    void letTimePass() {
        now = now.plus(Findings.FRESH);
    }

    /** The workload's template, for the first pool. The driver starts at the first call. */
    PodTemplateSpec template() {
        PoolSettings settings = PoolSettings.parse(config);
        if (factory == null) {
            affinity = new CacheAffinity(settings, "default", this, this, clock, log::add);
            FlinkPod user =
                    new FlinkPod.Builder().withPod(pod).withMainContainer(main.build()).build();
            factory =
                    new WorkloadFactory(config, config, user, settings, "owner-uid")
                            .decoratingFirst(affinity::decorate);
        }
        ReplicaSet workload =
                (ReplicaSet)
                        factory.build(
                                settings.pools().get(0),
                                TaskExecutorProcessUtils.processSpecFromConfig(config),
                                "spec");
        return workload.getSpec().getTemplate();
    }

    Pod admitted() {
        return admitted(UnaryOperator.identity());
    }

    /** A pod that its controller or a webhook has changed. */
    Pod admitted(UnaryOperator<PodBuilder> change) {
        PodTemplateSpec template = template();
        Pod parked =
                change.apply(
                                new PodBuilder()
                                        .withMetadata(template.getMetadata())
                                        .withSpec(template.getSpec()))
                        .build();
        affinity.admit(parked);
        return parked;
    }

    /** A new pod's preferred node terms, each as its weight and rules. */
    List<String> preferred() {
        return nodeAffinity()
                .map(NodeAffinity::getPreferredDuringSchedulingIgnoredDuringExecution)
                .orElse(List.of())
                .stream()
                .map(term -> term.getWeight() + " " + text(term.getPreference()))
                .collect(Collectors.toList());
    }

    /** A new pod's required node terms. */
    List<String> required() {
        return nodeAffinity()
                .map(NodeAffinity::getRequiredDuringSchedulingIgnoredDuringExecution)
                .map(NodeSelector::getNodeSelectorTerms)
                .orElse(List.of())
                .stream()
                .map(CacheFixture::text)
                .collect(Collectors.toList());
    }

    /** A node selector term, in YAML, with one rule. */
    static String term(String key, String operator, String values) {
        return String.format(
                "{matchExpressions: [{key: %s, operator: %s, values: [%s]}]}",
                key, operator, values);
    }

    static String cacheKey(String dataset) {
        return "fluid.io/s-default-" + dataset;
    }

    static String onCache(String dataset) {
        return cacheKey(dataset) + " In [true]";
    }

    @Override
    public Optional<JsonNode> get(String path) throws ForbiddenException {
        reads.add(path);
        if (serverDown) {
            throw new IllegalStateException("503");
        }
        if (forbiddenKinds.stream().anyMatch(kind -> path.contains("/" + kind + "/"))) {
            throw new ForbiddenException();
        }
        return Optional.ofNullable(objects.get(path));
    }

    @Override
    public Map<String, Map<String, String>> nodeLabels() {
        return nodes;
    }

    @Override
    public Collection<String> taskManagerNodes() {
        return occupiedNodes;
    }

    private CacheFixture put(String path, String yaml) {
        objects.put(path, Serialization.unmarshal("---\n" + yaml, JsonNode.class));
        return this;
    }

    private Optional<NodeAffinity> nodeAffinity() {
        return Optional.ofNullable(admitted().getSpec().getAffinity())
                .map(Affinity::getNodeAffinity);
    }

    private static String text(NodeSelectorTerm term) {
        return term.getMatchExpressions().stream()
                .map(
                        rule ->
                                rule.getKey()
                                        + " "
                                        + rule.getOperator()
                                        + " "
                                        + ModelJson.orEmpty(rule.getValues()))
                .collect(Collectors.joining(" & "));
    }
}
