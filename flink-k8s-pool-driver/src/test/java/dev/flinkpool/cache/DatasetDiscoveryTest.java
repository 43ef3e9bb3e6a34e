package dev.flinkpool.cache;

import static dev.flinkpool.cache.CacheFixture.ZONE;
import static dev.flinkpool.cache.CacheFixture.cacheKey;
import static dev.flinkpool.cache.CacheFixture.onCache;
import static dev.flinkpool.cache.CacheFixture.term;
import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpool.pod.Marks;
import java.util.List;
import java.util.Set;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Pod;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.PodTemplateSpec;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DatasetDiscoveryTest {
    /** With the prefix and the namespace, this makes a key of 62 characters. */
    private static final String LONGEST_SHORT_NAME = "d".repeat(43);

    private static final String LONG_NAME = LONGEST_SHORT_NAME + "d";

    private final CacheFixture cluster = new CacheFixture();

    @Test
    void withNoClaimAndNoSettingNothingIsAddedAndNothingIsRead() {
        Pod pod = cluster.node("n", "a1", "logs").admitted();

        assertThat(pod.getSpec().getAffinity().getNodeAffinity()).isNull();
        assertThat(pod.getMetadata().getLabels()).doesNotContainKey(Marks.FOLLOWS_LABEL);
        assertThat(cluster.reads).isEmpty();
        assertThat(cluster.log).isEmpty();
    }

    @Test
    void anOrdinaryClaimIsReadOnceAndAddsNothing() {
        cluster.mount("disk").claim("disk", "app: orders");

        assertThat(cluster.preferred()).isEmpty();
        assertThat(cluster.preferred()).isEmpty();
        assertThat(cluster.reads).hasSize(1);
        assertThat(cluster.log).isEmpty();
    }

    @Test
    void aListedNameIsTrustedWithNoObjectAndNoRight() {
        cluster.set("cache.datasets", "logs").mount("logs");
        cluster.forbiddenKinds.addAll(Set.of("persistentvolumeclaims", "datasets"));

        assertThat(cluster.preferred()).containsExactly("100 " + onCache("logs"));
        assertThat(cluster.template().toString()).contains("HostToContainer");
        assertThat(cluster.log).anyMatch(line -> line.contains("no right to read Dataset 'logs'"));
    }

    @Test
    void listedAndMountedDatasetsAddUp() {
        cluster.set("cache.datasets", "[logs, models]").mount("users").dataset("users");

        assertThat(cluster.preferred())
                .containsExactly(
                        "100 " + onCache("logs"),
                        "100 " + onCache("models"),
                        "100 " + onCache("users"));
    }

    @Test
    void aClaimThatMayNotBeReadIsReportedOnceWithTheFix() {
        cluster.mount("logs").forbiddenKinds.addAll(Set.of("persistentvolumeclaims", "datasets"));

        assertThat(cluster.preferred()).isEmpty();
        assertThat(cluster.preferred()).isEmpty();
        assertThat(cluster.log)
                .singleElement()
                .asString()
                .contains("'logs' may not be read", "cache.datasets", "pool/rbac/cache.yaml");
    }

    @Test
    void aDatasetWhoseClaimIsStillToComeCounts() {
        cluster.mount("logs").fluid("datasets", "logs", "{spec: {}}");

        assertThat(cluster.preferred()).containsExactly("100 " + onCache("logs"));
    }

    @Test
    void theTemplateStaysTheSameWhenAClaimAppearsLater() {
        PodTemplateSpec before = cluster.mount("logs").template();
        cluster.dataset("logs").letTimePass();

        assertThat(cluster.template()).isEqualTo(before);
        assertThat(cluster.log).singleElement().asString().contains("'logs' does not exist");
    }

    @Test
    void aClaimThatTheControllerGivesEachPodIsNotLookedUp() {
        cluster.set("cache.datasets", "logs")
                .admitted(
                        pod ->
                                pod.editSpec()
                                        .addNewVolume()
                                        .withNewPersistentVolumeClaim("state-orders-0", false)
                                        .endVolume()
                                        .endSpec());

        assertThat(cluster.reads).isNotEmpty().allMatch(path -> path.endsWith("/logs"));
        assertThat(cluster.log).noneMatch(line -> line.contains("state-orders-0"));
    }

    @Test
    void aKeyOf62CharactersStillHasTheName() {
        assertThat(cacheKey(LONGEST_SHORT_NAME)).hasSize(62);
        assertThat(cluster.set("cache.datasets", LONGEST_SHORT_NAME).preferred())
                .containsExactly("100 " + onCache(LONGEST_SHORT_NAME));
    }

    @Test
    void aLongNameUsesTheKeyOnItsClaimEvenWhenTheDatasetIsMadeAnew() {
        cluster.mount(LONG_NAME).claim(LONG_NAME, "fluid.io/s-uid-1: 'true'");
        assertThat(cluster.preferred()).containsExactly("100 fluid.io/s-uid-1 In [true]");

        cluster.claim(LONG_NAME, "fluid.io/s-uid-2: 'true'").letTimePass();
        assertThat(cluster.preferred()).containsExactly("100 fluid.io/s-uid-2 In [true]");
    }

    @Test
    void aLongNameWithNoClaimUsesTheDatasetsUid() {
        cluster.set("cache.datasets", LONG_NAME)
                .fluid("datasets", LONG_NAME, "{metadata: {uid: u}}");

        assertThat(cluster.preferred()).containsExactly("100 fluid.io/s-u In [true]");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "fluid.io/managed-by: logs | fluid.io/s-default-logs",
                "fluid.io/wrapped-by: logs | fluid.io/s-default-logs",
                "fluid.io/s-default-view: 'true', fluid.io/dataset.referring-name: logs,"
                        + " fluid.io/dataset.referring-namespace: data | fluid.io/s-data-logs"
            })
    void aClaimMayStandForAnotherDataset(String labels, String key) {
        cluster.mount("view").claim("view", labels).require("view");

        assertThat(cluster.required()).containsExactly(key + " In [true]");
    }

    @Test
    void theRuntimesOwnAffinityComesBeforeTheDatasets() {
        cluster.mount("logs")
                .dataset("logs")
                .fluid(
                        "datasets",
                        "logs",
                        "{status: {runtimes: [{name: logs, type: alluxio}]}, spec: {nodeAffinity:"
                                + " {required: {nodeSelectorTerms: ["
                                + term(ZONE, "In", "a1, a2")
                                + "]}}}}")
                .fluid(
                        "alluxioruntimes",
                        "logs",
                        "{status: {cacheAffinity: {requiredDuringSchedulingIgnoredDuringExecution:"
                                + " {nodeSelectorTerms: ["
                                + term(ZONE, "In", "a2")
                                + "]}}}}");
        assertThat(cluster.preferred()).endsWith("50 " + ZONE + " In [a2]");

        cluster.forbiddenKinds.add("alluxioruntimes");
        cluster.letTimePass();
        assertThat(cluster.preferred()).endsWith("50 " + ZONE + " In [a1, a2]");
    }

    @Test
    void aBurstOfPodsSharesOneLookupAndAnOutageKeepsTheLastAnswer() {
        cluster.mount("logs").dataset("logs", term(ZONE, "In", "a1"));
        List<String> terms = cluster.preferred();
        cluster.reads.clear();

        assertThat(cluster.preferred()).isEqualTo(terms);
        assertThat(cluster.reads).isEmpty();

        cluster.serverDown = true;
        cluster.letTimePass();
        assertThat(cluster.preferred()).isEqualTo(terms).hasSize(2);
        assertThat(cluster.log).anyMatch(line -> line.contains("last known place"));
    }

    @Test
    void aPoolsPatchMayMountADatasetOfItsOwn() {
        cluster.dataset("logs-edge")
                .set("node-pools", "edge")
                .set(
                        "node-pool.edge.patches",
                        "[{op: add, path: /spec/template/spec/volumes/-, value: {name: d,"
                                + " persistentVolumeClaim: {claimName: 'logs-{{nodepool-name}}'}}}]");

        assertThat(cluster.preferred()).containsExactly("100 " + onCache("logs-edge"));
    }
}
