package dev.flinkpool.config;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The keys of commit 0f553e1 are still offered, with their defaults and choices. */
class ReleasedKeysTest {
    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            textBlock =
                    """
                    workload              | none | none, replicaset, statefulset, deployment
                    reserve               | 0 |
                    affinity.mode         | pack | pack, spread, none
                    affinity.same-zone    | none | none, preferred, required
                    eviction.policy       | auto | auto, allow, block, none
                    eviction.min-interval | 10 min |
                    handover.enabled      | true |
                    handover.timeout      | 5 min |
                    handover.taints       | ToBeDeletedByClusterAutoscaler, karpenter.sh/disrupted, aws-node-termination-handler/spot-itn, aws-node-termination-handler/scheduled-maintenance, aws-node-termination-handler/asg-lifecycle-termination, aws-node-termination-handler/rebalance-recommendation, cloud.google.com/impending-node-termination |
                    spill-over-timeout    | 5 min |
                    config-map            |  |
                    volume.size           |  |
                    volume.storage-class  |  |
                    volume.timeout        | 2 min |
                    cache.datasets        |  |
                    cache.node-selector   |  |
                    cache.preferred       | fluid.io/node:100, topology.kubernetes.io/zone:50, topology.kubernetes.io/region:20 |
                    cache.required        | fluid.io/node |
                    cache.profile         |  |
                    node-pools            |  |
                    node-pool-selector    |  |
                    node-pool-label       | apps.openyurt.io/nodepool |
                    node-selector         |  |
                    tolerations           |  |
                    min                   | 0 |
                    max                   |  |
                    weight                | 0 |
                    images                |  |
                    patches               |  |
                    pools                 |  |
                    pool-selector         |  |
                    """)
    void aKeyKeepsItsDefault(String name, String defaultText, String choices) {
        Option<?> option =
                Stream.of(
                                Options.CLUSTER,
                                Options.POOL_LIST,
                                Options.PER_POOL,
                                Options.TWEAK_TARGET)
                        .flatMap(List::stream)
                        .filter(offered -> offered.key().equals("kubernetes.pool." + name))
                        .findFirst()
                        .orElseThrow();

        assertThat(option.defaultText().orElse(null)).isEqualTo(defaultText);
        for (String choice : choices == null ? new String[0] : choices.split(", ")) {
            assertThat(option.type().parse(new RawValue(choice, Map.of()))).isNotNull();
        }
    }

    @Test
    void aPoolsKeysAreKnownBelowAPoolAndATweak() {
        Stream<String> settings =
                Stream.of(
                                "node-selector",
                                "tolerations",
                                "min",
                                "max",
                                "weight",
                                "images",
                                "patches")
                        .flatMap(name -> Stream.of("node-pool.spot." + name, "tweak.big." + name));
        Stream<String> targets = Stream.of("tweak.big.pools", "tweak.big.pool-selector");

        assertThat(KnownKeys.describeUnknown(Stream.concat(settings, targets).toList())).isEmpty();
    }
}
