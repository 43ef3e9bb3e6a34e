package dev.flinkpool.cli.savings;

import static dev.flinkpool.cli.Fixtures.node;
import static dev.flinkpool.cli.Fixtures.service;
import static dev.flinkpool.cli.Fixtures.with;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.entry;

import dev.flinkpool.cli.eviction.Stage;
import dev.flinkpool.cli.eviction.Survey;
import dev.flinkpool.cli.scheduling.Host;
import dev.flinkpool.cli.scheduling.Tenant;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Node;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Pod;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ScaleDownTest {
    private static final String REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution";

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '"',
            textBlock =
                    """
                    true  | {} | {}
                    false | {} | spec: {unschedulable: true}
                    false | {} | status: {conditions: [{type: Ready, status: Unknown}]}
                    false | {} | metadata: {deletionTimestamp: '2030-01-01T00:00:00Z'}
                    false | {} | status: {allocatable: {pods: '1'}}
                    false | {} | status: {allocatable: {memory: 2047Mi}}
                    true  | {} | status: {allocatable: {memory: 2048Mi, cpu: 5000m}}
                    false | {} | spec: {taints: [{key: a, effect: NoSchedule}]}
                    true  | {} | spec: {taints: [{key: a, effect: PreferNoSchedule}]}
                    true  | tolerations: [{operator: Exists}]                   | spec: {taints: [{key: a, effect: NoExecute}]}
                    true  | tolerations: [{key: a, value: b}]                   | spec: {taints: [{key: a, value: b, effect: NoSchedule}]}
                    false | tolerations: [{key: a, value: c}]                   | spec: {taints: [{key: a, value: b, effect: NoSchedule}]}
                    false | tolerations: [{key: a, effect: NoExecute}]          | spec: {taints: [{key: a, effect: NoSchedule}]}
                    false | nodeSelector: {disk: ssd}                           | {}
                    true  | nodeSelector: {disk: ssd}                           | metadata: {labels: {disk: ssd}}
                    false | containers: [{resources: {requests: {a.io/gpu: 1}}}] | {}
                    true  | containers: [{resources: {requests: {a.io/gpu: 1}}}] | status: {allocatable: {a.io/gpu: '1'}}
                    false | volumes: [{persistentVolumeClaim: {claimName: a}}]  | metadata: {labels: {topology.kubernetes.io/zone: b}}
                    true  | volumes: [{persistentVolumeClaim: {claimName: a}}]  | metadata: {labels: {topology.kubernetes.io/zone: a}}
                    false | NODES: [{matchExpressions: [{key: disk, operator: Exists}]}] | {}
                    true  | NODES: [{matchExpressions: [{key: a, operator: Exists}]}, {matchExpressions: [{key: b, operator: Exists}]}] | metadata: {labels: {b: c}}
                    false | NODES: [{matchExpressions: [{key: a, operator: Exists}, {key: b, operator: Exists}]}] | metadata: {labels: {b: c}}
                    false | NODES: [{matchFields: [{key: metadata.name, operator: In, values: [old]}]}]    | {}
                    true  | NODES: [{matchFields: [{key: metadata.name, operator: NotIn, values: [old]}]}] | {}
                    false | NODES: [{}] | {}
                    """)
    void aNodeGoesOnlyIfItsPodMayRunOnAnother(boolean goes, String spec, String otherNode) {
        String yaml =
                spec.replaceAll(
                        "NODES: (.*)",
                        "affinity: {nodeAffinity: {" + REQUIRED + ": {nodeSelectorTerms: $1}}}");
        Pod pod =
                with(service("old", "1"), "spec: " + (yaml.equals("{}") ? yaml : "{" + yaml + "}"));
        Node old = with(node("old"), "metadata: {labels: {topology.kubernetes.io/zone: a}}");

        Map<String, String> kept =
                kept(host(old, pod), host(with(node("new"), otherNode), service("new", "4")));

        assertThat(kept.get("old"))
                .isEqualTo(goes ? null : "Pod " + Survey.key(pod) + " fits on no other node.");
    }

    @ParameterizedTest
    @CsvSource({
        "podAntiAffinity, mover, resident, '', false",
        "podAntiAffinity, resident, mover, '', false",
        "podAntiAffinity, mover, other, '', true",
        "podAntiAffinity, mover, resident, 'namespaces: [ads]', true",
        "podAntiAffinity, mover, resident, 'namespaceSelector: {}', false",
        "podAffinity, mover, resident, '', true",
        "podAffinity, mover, other, '', false",
        "podAffinity, mover, mover, '', true"
    })
    void podsKeepToTheirNeighbours(
            String kind, String owner, String selected, String scope, boolean goes) {
        String affinity =
                "spec: {affinity: {%s: {%s: [{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: %s}}, %s}]}}}"
                        .formatted(kind, REQUIRED, selected, scope);
        Map<String, Pod> pods = new TreeMap<>();
        pods.put("mover", with(service("old", "1"), "metadata: {labels: {app: mover}}"));
        pods.put("resident", with(service("new", "4"), "metadata: {labels: {app: resident}}"));
        pods.put(owner, with(pods.get(owner), affinity));

        Map<String, String> kept =
                kept(host(node("old"), pods.get("mover")), host(node("new"), pods.get("resident")));

        assertThat(kept.containsKey("old")).isNotEqualTo(goes);
    }

    @Test
    void noRoomIsCountedTwice() {
        Map<String, String> kept = kept(loaded("a", "2"), loaded("b", "3"), loaded("full", "5"));

        assertThat(kept).containsOnlyKeys("b", "full");
    }

    @Test
    void aNodeThatCannotGoGivesBackTheRoomThatItTried() {
        Pod tied = with(service("a", "100m"), "spec: {nodeSelector: {kubernetes.io/hostname: a}}");
        Node closed = with(node("a"), "spec: {unschedulable: true}");

        Map<String, String> kept =
                kept(host(closed, service("a", "2"), tied), loaded("b", "3"), loaded("full", "5"));

        assertThat(kept).containsOnlyKeys("a", "full");
    }

    @Test
    void aNodeThatTakesPodsInMayBecomeTooFull() {
        Map<String, String> kept = kept(loaded("a", "2"), loaded("b", "3"));

        assertThat(kept).containsOnlyKeys("b");
        assertThat(kept.get("b")).contains("too full, at 63%");
    }

    @Test
    void whatCanGoNowGetsTheRoomFirst() {
        Host later = loaded("later", "2");
        later.tenants.get(0).stage = Stage.WITH_DRIVER;

        assertThat(kept(later, loaded("now", "3"), loaded("full", "5")))
                .containsOnlyKeys("later", "full");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '"',
            textBlock =
                    """
                    annotations: {cluster-autoscaler.kubernetes.io/scale-down-disabled: 'true'} | scale-down-disabled
                    labels: {karpenter.sh/nodepool: a}, annotations: {karpenter.sh/do-not-disrupt: 'true'} | do-not-disrupt
                    labels: {node-role.kubernetes.io/control-plane: ''}                         | control plane
                    """)
    void aPinnedNodeStaysThoughItIsEmpty(String metadata, String why) {
        assertThat(kept(host(with(node("a"), "metadata: {" + metadata + "}"))).get("a"))
                .contains(why);
    }

    @Test
    void requestsAreCountedAsTheSchedulerDoes() {
        Pod pod =
                with(
                        service("a", "1"),
                        """
                        spec:
                          overhead: {cpu: 10m}
                          initContainers:
                            - {restartPolicy: Always, resources: {requests: {cpu: 200m, memory: 1Ki}}}
                            - {resources: {requests: {cpu: '2', memory: 1Mi}}}
                        """);

        assertThat(new Tenant(pod).requests)
                .containsOnly(
                        entry("cpu", 2210L), entry("memory", (1L << 30) + 1024), entry("pods", 1L));
    }

    private static Host loaded(String name, String cpus) {
        return host(node(name), service(name, cpus));
    }

    private static Host host(Node node, Pod... pods) {
        Host host = new Host(node);
        Stream.of(pods).map(Tenant::new).forEach(host::add);
        return host;
    }

    private static Map<String, String> kept(Host... hosts) {
        Map<String, String> kept = new TreeMap<>();
        ScaleDown.run(List.of(hosts), 0.5).forEach((host, why) -> kept.put(host.name, why));
        return kept;
    }
}
