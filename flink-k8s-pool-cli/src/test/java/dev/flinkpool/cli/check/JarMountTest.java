package dev.flinkpool.cli.check;

import static dev.flinkpool.cli.check.Checked.assertFinding;

import dev.flinkpool.cli.Yaml;
import dev.flinkpool.cli.input.Input;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.ConfigMap;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class JarMountTest {
    private static final String OVERLAY = "../flink-dist-overlay/src/overlay/pool/";
    private static final String BY_NAME = "merge-arrays-by-name";
    private static final Map<String, ConfigMap> CONFIG_MAPS =
            Map.of(
                    "flink-k8s-pool",
                    Yaml.as(ConfigMap.class, "binaryData: {flink-k8s-pool.jar: UEs=}"),
                    "versioned",
                    Yaml.as(ConfigMap.class, "binaryData: {flink-k8s-pool-1.0.jar: UEs=}"));
    private static final String FROM_CONFIG_MAP =
            """
            {spec: {
              containers: [{name: flink-main-container, volumeMounts: [
                {name: flink-k8s-pool, mountPath: /opt/flink/lib/flink-k8s-pool.jar, subPath: flink-k8s-pool.jar}]}],
              volumes: [{name: flink-k8s-pool, configMap: {name: flink-k8s-pool}}]}}""";
    private static final String FROM_INIT_CONTAINER =
            """
            {spec: {
              initContainers: [{name: flink-k8s-pool, image: "example.com/flink-k8s-pool:1",
                volumeMounts: [{name: flink-k8s-pool, mountPath: /flink-k8s-pool}]}],
              containers: [{name: flink-main-container, volumeMounts: [
                {name: flink-k8s-pool, mountPath: /opt/flink/lib/flink-k8s-pool.jar, subPath: flink-k8s-pool.jar}]}],
              volumes: [{name: flink-k8s-pool, emptyDir: {}}]}}""";

    @Test
    void theShippedRoutesPass() throws IOException {
        String example = Files.readString(Path.of(OVERLAY + "examples/flink-deployment.yaml"));
        String template =
                "kubernetes.pod-template-file.jobmanager="
                        + OVERLAY
                        + "jobmanager-pod-template.yaml";

        assertFinding(check(Checked.input(example, "")), "OK NONE", "puts it into lib/");
        assertFinding(check(Checked.input("", template)), "OK NONE", "puts it into lib/");
    }

    @Test
    void theKustomizeComponentsCopiesInAllTemplatesPassBesideTheJobsOwnEntries() {
        String withOwn =
                FROM_INIT_CONTAINER
                        .replace("pool}]}],", "pool}]}, {name: wait, image: busybox}],")
                        .replace("pool.jar}]}],", "pool.jar}, {name: data, mountPath: /data}]}],")
                        .replace("{}}]", "{medium: Memory}}, {name: data, emptyDir: {}}]");

        assertFinding(check("flink:1.20", withOwn, FROM_INIT_CONTAINER), "OK NONE", "into lib/");
        assertFinding(check("flink:1.20", FROM_INIT_CONTAINER, withOwn), "OK NONE", "into lib/");
    }

    @Test
    void aCopyByTheInitContainerPassesFromEitherTemplate() {
        String grace = "{spec: {terminationGracePeriodSeconds: 120}}";

        assertFinding(check("flink:1.20", FROM_INIT_CONTAINER, grace), "OK NONE", "into lib/");
        assertFinding(check("flink:1.20", "{}", FROM_INIT_CONTAINER), "OK NONE", "into lib/");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            textBlock =
                    """
                    flink:1.20 | mountPath: /opt/flink/lib/pool                                          | OK NONE        | into lib/
                    flink:1.20 | mountPath: /opt/flink/lib/flink-k8s-pool.jar                            | OK NONE        | into lib/
                    flink:1.20 | mountPath: /opt//flink/lib/driver.jar, subPath: flink-k8s-pool.jar      | OK NONE        | into lib/
                    flink:1.20 | mountPath: /opt/flink/lib                                               | FAIL NONE      | hides Flink's own jars. Give it mountPath: /opt/flink/lib/flink-k8s-pool.jar and subPath
                    flink:1.20 | mountPath: /opt/flink/lib/, subPath: flink-k8s-pool.jar                 | FAIL NONE      | hides
                    own:7      | mountPath: /opt/flink                                                   | FAIL NONE      | hides
                    flink:1.20 | mountPath: /opt/flink/usrlib/flink-k8s-pool.jar, subPath: flink-k8s-pool.jar | WARN OBSTACLE | usrlib/flink-k8s-pool.jar', is outside /opt/flink/lib/
                    own:7      | mountPath: /opt/flink/plugins/pool                                      | WARN OBSTACLE  | is outside
                    flink:1.20 | mountPath: /opt/flink/library                                           | WARN OBSTACLE  | is outside
                    flink:1.20 | mountPath: /flink/lib/pool                                              | WARN OBSTACLE  | is outside
                    own:7      | mountPath: /flink/lib/pool                                              | WARN CONDITION | is outside
                    flink:1.20 | mountPath: /opt/flink/lib/flink-k8s-pool, subPath: flink-k8s-pool.jar   | WARN OBSTACLE  | passes over
                    flink:1.20 | mountPath: /opt/flink/lib/pool.jar, subPath: pool.jar                   | WARN OBSTACLE  | [flink-k8s-pool.jar], and no 'pool.jar'
                    """)
    void judgesWhereTheMountLands(String image, String mount, String verdict, String words) {
        String template =
                FROM_CONFIG_MAP.replaceFirst("mountPath: .*subPath: flink-k8s-pool.jar", mount);

        assertFinding(check(image, "{}", template), verdict, words);
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            textBlock =
                    """
                    name: other, configMap: {name: flink-k8s-pool}                    | FAIL NONE     | names the volume 'flink-k8s-pool', which the pod template lacks
                    name: flink-k8s-pool, configMap: {name: gone}                     | WARN OBSTACLE | kubectl create configmap gone --from-file
                    name: flink-k8s-pool, configMap: {}                               | WARN OBSTACLE | does not exist
                    name: flink-k8s-pool, configMap: {name: versioned}                | WARN OBSTACLE | [flink-k8s-pool-1.0.jar], and no 'flink-k8s-pool.jar'
                    name: flink-k8s-pool, configMap: {name: versioned, items: [{key: flink-k8s-pool-1.0.jar, path: flink-k8s-pool.jar}]} | OK NONE | into lib/
                    name: flink-k8s-pool, emptyDir: {}                                | WARN OBSTACLE | no init container mounts it
                    name: flink-k8s-pool, persistentVolumeClaim: {claimName: jars}    | OK NONE       | into lib/
                    name: flink-k8s-pool, image: {reference: driver}                  | OK NONE       | into lib/
                    """)
    void judgesWhatTheVolumeHolds(String volume, String verdict, String words) {
        String template =
                FROM_CONFIG_MAP.replace(
                        "name: flink-k8s-pool, configMap: {name: flink-k8s-pool}", volume);

        assertFinding(check("flink:1.20", "{}", template), verdict, words);
    }

    @ParameterizedTest
    @CsvSource({
        "'mountPath: /flink-k8s-pool}', 'mountPath: /out}'",
        "subPath: flink-k8s-pool.jar, subPath: pool.jar"
    })
    void theJarsImageWritesOneFileOnly(String right, String wrong) {
        String template = FROM_INIT_CONTAINER.replace(right, wrong);
        String withOwnCommand = template.replace("image:", "command: [cp], image:");

        assertFinding(
                check("flink:1.20", "{}", template),
                "WARN CONDITION",
                "writes only /flink-k8s-pool/flink-k8s-pool.jar");
        assertFinding(check("flink:1.20", "{}", withOwnCommand), "OK NONE", "into lib/");
    }

    @Test
    void followsAMovedLib() {
        String template = FROM_CONFIG_MAP.replace("/opt/flink/lib/", "/jars/");
        String withVariable =
                template.replace(
                        "volumeMounts:",
                        "env: [{name: FLINK_LIB_DIR, value: /jars}], volumeMounts:");
        Input withKey =
                Checked.input(
                        deployment("own:7", "{}", template),
                        "containerized.master.env.FLINK_LIB_DIR=/jars/");

        assertFinding(check("own:7", "{}", withVariable), "OK NONE", "into lib/");
        assertFinding(check(withKey), "OK NONE", "into lib/");
    }

    @Test
    void anEmptyDirOverLibNeedsMoreThanOurInitContainer() {
        String overLib =
                FROM_INIT_CONTAINER.replace("/flink-k8s-pool.jar, subPath: flink-k8s-pool.jar", "");
        String withFlinksJars = overLib.replace("name: flink-k8s-pool, image", "name: libs, image");

        assertFinding(check("flink:1.20", "{}", overLib), "FAIL NONE", "hides");
        assertFinding(check("flink:1.20", "{}", withFlinksJars), "WARN CONDITION", "replaces lib/");
    }

    /** The JobManager's own template lies over the common one, which brings the jar. */
    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            textBlock =
                    """
                    false | volumes: [{name: data, emptyDir: {}}]           | FAIL NONE      | volume 'data' has the sources [configMap, emptyDir]
                    true  | volumes: [{name: data, emptyDir: {}}]           | FAIL NONE      | which the pod template lacks
                    true  | containers: [{name: proxy, image: proxy}]       | WARN OBSTACLE  | mounted in another container
                    false | containers: [{name: proxy}, {name: flink-main-container}] | WARN OBSTACLE | mounted in another container
                    true  | initContainers: [{name: wait, image: busybox}]  | WARN CONDITION | init container 'wait' does not name the jar
                    false | containers: [{name: flink-main-container, volumeMounts: [{name: conf, mountPath: /conf/a, subPath: a}]}], volumes: [{name: conf, configMap: {name: conf}}] | WARN OBSTACLE | mounted in the TaskManagers
                    true  | containers: [{name: flink-main-container, volumeMounts: [{name: data, mountPath: /data}]}], volumes: [{name: data, emptyDir: {}}] | FAIL NONE | which the pod template lacks
                    """)
    void findsWhatAMergeByPositionDoes(boolean copied, String own, String verdict, String words) {
        String common = copied ? FROM_INIT_CONTAINER : FROM_CONFIG_MAP;
        String byPosition = deployment("own:7", common, "{spec: {" + own + "}}");
        String byName =
                byPosition.replace(
                        "spec: {flinkVersion",
                        "spec: {flinkConfiguration: {kubernetes.operator.pod-template."
                                + BY_NAME
                                + ": 'true'}, flinkVersion");

        assertFinding(check(Checked.input(byPosition, "")), verdict, words, BY_NAME);
        assertFinding(check(Checked.input(byName, "")), "OK NONE", "into lib/");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            textBlock =
                    """
                    flink:1.20                           | WARN OBSTACLE  | That image has none
                    flink                                | WARN OBSTACLE  | That image has none
                    docker.io/library/flink@sha256:00    | WARN OBSTACLE  | That image has none
                    apache/flink:2.2.0-scala_2.12-java21 | WARN OBSTACLE  | That image has none
                    example.com/flink:1.20               | WARN CONDITION | Not tested
                    flink-pool:2.2.0                     | WARN CONDITION | Not tested
                    """)
    void withNoMountItDependsOnTheImage(String image, String verdict, String words) {
        assertFinding(
                check(image, "{}", "{}"),
                verdict,
                words,
                "spec.image is '" + image + "'",
                "Mount it");
    }

    @Test
    void anImageThatIsNotNamedOrAJarUnderAnotherNameCannotBeKnown() {
        String renamed = FROM_CONFIG_MAP.replace("flink-k8s-pool", "driver");

        assertFinding(check(Checked.input("", "")), "WARN CONDITION", "image.ref is not set");
        assertFinding(check("flink:1.20", "{}", renamed), "WARN CONDITION", "Not tested");
    }

    @ParameterizedTest
    @CsvSource({
        "true, false, OK NONE, on its class path",
        "false, false, WARN OBSTACLE, The running JobManager has none",
        "true, true, WARN CONDITION, Not tested"
    })
    void aRunningClusterTellsWhatTheImageHoldsUnlessItMountsTheJar(
            boolean hasJar, boolean mounted, String verdict, String words) {
        Input input = Checked.input(deployment("own:7", "{}", "{}"), "");
        String jar = hasJar ? "flink-k8s-pool.jar" : "flink-k8s-pool-agent.jar";
        RunningCluster running =
                RunningCluster.answering(
                        new FlinkImage("", "own:7"),
                        mounted,
                        path -> Checked.json("{classpath: [/opt/flink/lib/" + jar + "]}"));

        assertFinding(jarMount(input).check(FlinkImage.of(input), running), verdict, words);
    }

    private static String deployment(String image, String common, String own) {
        return Checked.flinkDeployment(
                "flinkVersion: v1_20, image: '%s', podTemplate: %s, jobManager: {podTemplate: %s}"
                        .formatted(image, common, own)
                        .replace('\n', ' '));
    }

    private static Finding check(String image, String common, String own) {
        return check(Checked.input(deployment(image, common, own), ""));
    }

    private static Finding check(Input input) {
        return jarMount(input).check(FlinkImage.of(input), RunningCluster.none(""));
    }

    private static JarMount jarMount(Input input) {
        return new JarMount(input, name -> Optional.ofNullable(CONFIG_MAPS.get(name)));
    }
}
