package dev.flinkpool.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpool.cli.eviction.Autoscaler;
import dev.flinkpool.cli.eviction.EvictionRules;
import dev.flinkpool.pod.EvictionMarks;
import java.time.Instant;
import java.util.List;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Pod;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class EvictionRulesTest {
    private static final EvictionRules RULES =
            new EvictionRules(
                    List.of(Yaml.budget("guard", "selector: {matchLabels: {guarded: 'yes'}}")));

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '"',
            textBlock =
                    """
                    true  | false | metadata: {ownerReferences: []}
                    true  | false | spec: {volumes: [{name: a, emptyDir: {}}]}
                    true  | false | metadata: {annotations: {SAFE: 'false'}}
                    true  | false | metadata: {annotations: {SAFE: on-completion}}
                    true  | false | metadata: {namespace: kube-system, creationTimestamp: 'A_MINUTE_AGO'}
                    false | false | metadata: {namespace: kube-system, creationTimestamp: '2020-01-01T00:00:00Z'}
                    false | false | {metadata: {ownerReferences: []}, spec: {priority: -11}}
                    true  | false | {metadata: {ownerReferences: []}, spec: {priority: -10}}
                    false | true  | metadata: {annotations: {KEEP: 'true'}}
                    false | true  | {metadata: {annotations: {KEEP: 1h30m}}, status: {startTime: 'A_MINUTE_AGO'}}
                    false | false | {metadata: {annotations: {KEEP: 30s}}, status: {startTime: 'A_MINUTE_AGO'}}
                    false | false | metadata: {annotations: {KEEP: soon}}
                    false | true  | metadata: {annotations: {KEEP: 'true'}, ownerReferences: [{kind: DaemonSet, controller: true}]}
                    true  | true  | metadata: {labels: {guarded: 'yes'}, annotations: {SAFE: 'true'}}
                    true  | false | {metadata: {labels: {guarded: 'yes'}}, spec: {tolerations: [{operator: Exists}]}}
                    """)
    void eachAutoscalerKeepsAPodByItsOwnRules(
            boolean byClusterAutoscaler, boolean byKarpenter, String change) {
        Pod pod =
                Fixtures.with(
                        Fixtures.service("a", "1"),
                        change.replace("SAFE", EvictionMarks.SAFE_TO_EVICT)
                                .replace("KEEP", EvictionMarks.DO_NOT_DISRUPT)
                                .replace(
                                        "A_MINUTE_AGO", Instant.now().minusSeconds(60).toString()));

        assertThat(List.of(Autoscaler.CLUSTER_AUTOSCALER, Autoscaler.KARPENTER))
                .map(autoscaler -> RULES.blocker(pod, autoscaler).isPresent())
                .containsExactly(byClusterAutoscaler, byKarpenter);
    }
}
