package dev.flinkpool.e2e.sandbox;

import static dev.flinkpool.e2e.Patience.await;
import static dev.flinkpool.e2e.Patience.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpool.e2e.Command;
import dev.flinkpool.plan.Reason;
import java.nio.file.Path;
import java.util.List;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Node;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.PodBuilder;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/**
 * What needs real kubelets of being a good neighbour: the host's ports, disks, sidecars, and jobs
 * that the jar does not fit.
 */
@OnSandbox
@Tag("matrix")
class NeighbourIT {
    private static final String AGENTS_FILES = "find /state/flink-k8s-pool-* -type f";

    private FlinkCluster cluster;

    @AfterEach
    void freeTheMachine() {
        Sandbox.shared().discardClusters();
        Sandbox.shared().nodes().reset();
    }

    @Test
    void aJobWithAFixedJmxPortStartsOnTheHostsNetwork() {
        Job job =
                start(
                        onTheHostsNetwork("jmx")
                                .set(
                                        "env.java.opts.taskmanager",
                                        "-Dcom.sun.management.jmxremote.port=9010 -Dcom.sun.management.jmxremote.authenticate=false -Dcom.sun.management.jmxremote.ssl=false -Djava.rmi.server.hostname=127.0.0.1"));

        assertThat(cluster.nodesOf(job)).hasSize(2).doesNotHaveDuplicates();
        assertThat(cluster.reports("WorkerDied")).isEmpty();
    }

    @Test
    void eachSuccessorOnTheHostsNetworkGetsTheReportersPort() {
        Job job =
                start(
                        onTheHostsNetwork("reporter")
                                .reportingToPrometheus()
                                .set(
                                        "containerized.taskmanager.env.FLINK_PLUGINS_DIR",
                                        "/data/plugins")
                                .set("parallelism.default", 1)
                                .highlyAvailable()
                                .restartingAtOnce());

        // First with a free node, and then with only the leaver's own.
        for (int round = 0; round < 2; round++) {
            String leaver = job.taskManagers().get(0);
            if (round == 1) {
                Sandbox.shared()
                        .nodes()
                        .cordonAllBut(Nodes.JOB_MANAGER_NODE, cluster.nodeOf(leaver));
            }
            cluster.kubectl("delete", "pod", leaver);
            await("a successor")
                    .until(() -> job.isRunning() && !job.taskManagers().contains(leaver));
            assertHasItsPort(job.taskManagers().get(0));
        }

        cluster.kubectl("delete", "pod", cluster.jobManagerPod().getMetadata().getName());
        assertHasItsPort(cluster.awaitSuccessor());
    }

    @Test
    void keptFilesGoAsSoonAsTheJobRunsAgain() {
        Job job = start(withLimitedDisk("kept"));
        Episode episode = new Episode(cluster, job);

        cluster.kubectl("delete", "pod", job.taskManagers().get(0));

        episode.awaitRestore();
        assertThat(episode.reports(Reason.STATE_RESTORED))
                .singleElement()
                .asString()
                .contains("downloaded 0.0 MiB");
        eventually()
                .untilAsserted(
                        () ->
                                assertThat(job.taskManagers())
                                        .allSatisfy(
                                                pod ->
                                                        assertThat(cluster.exec(pod, AGENTS_FILES))
                                                                .isEmpty()));
    }

    @Test
    void keptFilesGiveWayBeforeTheKubeletEvictsAPod() {
        Job job =
                start(
                        withLimitedDisk("limit")
                                // Or else the hold keeps checkpointing, and RocksDB compacts faster
                                // than this fetch.
                                .roles("replicaset", "nodes")
                                .set("kubernetes.pool.handover.fetch-rate", "2mb"));
        List<String> pods = job.taskManagers();
        Episode episode = new Episode(cluster, job);
        cluster.kubectl("delete", "pod", "--wait=false", pods.get(0));
        await("the fetch").until(() -> !episode.reports(Reason.FETCHING_STATE).isEmpty());
        job.checkpoint();
        String kept =
                cluster.exec(pods.get(1), AGENTS_FILES + " -name CURRENT")
                        .lines()
                        .findFirst()
                        .orElseThrow();

        // These stand for files that RocksDB has replaced, which it does at a pace of its own.
        cluster.exec(
                pods.get(1),
                "for i in {1..40}; do head -c 4M /dev/zero >"
                        + Path.of(kept).getParent()
                        + "/$i.sst || break; sleep 0.5; done");

        episode.awaitRestore();
        assertThat(job.taskManagers()).contains(pods.get(1));
        assertThat(cluster.kubectl("events")).doesNotContain("exceeds the limit");
        assertThat(cluster.logOf(pods.get(1))).contains("of the pod's limit");
        job.journal().assertExactlyOnce();

        // The check above could fail: this kubelet does enforce the limit.
        cluster.exec(pods.get(1), "head -c 200M /dev/zero >/state/filler");
        await("the kubelet's eviction")
                .until(() -> cluster.kubectl("events").contains("exceeds the limit"));
    }

    @Test
    void aSidecarThatIgnoresSigtermKeepsAnEvictedPodForTheUsersGracePeriodOnly() {
        UsersPod pods = new UsersPod("deaf");
        pods.startFault("deaf");
        Job job =
                start(
                        pods.in(
                                        Submission.application("deaf")
                                                .highlyAvailable()
                                                .workload("deployment")
                                                .jar(Submission.Jar.FROM_CONFIG_MAP))
                                .set("parallelism.default", 1));
        String leaver = job.taskManagers().get(0);
        Episode episode = new Episode(cluster, job);
        cluster.kubectl("delete", "pod", "--wait=false", leaver);
        OneJobScenario.awaitReport(episode, Reason.HANDOVER_CUT_OVER, "");

        eventually().until(() -> !FlinkCluster.names(cluster.taskManagerPods()).contains(leaver));

        assertThat(pods.events(leaver)).contains("HOOK_ENDS");
        // Or else its successor would outstay the test.
        cluster.kubectl("delete", "deployment", "deaf");
        cluster.kubectl("delete", "pods", "--all", "--force");
    }

    @Test
    void onAnOlderFlinkItsOwnDriverRuns() {
        assertRunsAsWithoutTheJar(Submission.session("old-flink").flink("1.19.0"), "Flink 1.19.0");
    }

    @Test
    void onJava8FlinksOwnDriverRuns() {
        Path home = Path.of(Sandbox.script("program", "java")).getParent().getParent();
        Path copy = Sandbox.shared().data().resolve("java8");
        Command.run("cp", "-aT", home.toString(), copy.toString());
        Command.run("chmod", "-R", "a+rX", copy.toString());

        assertRunsAsWithoutTheJar(
                Submission.session("old-java")
                        .flink(Submission.FLINK_1)
                        .set("containerized.master.env.JAVA_HOME", "/data/java8"),
                "Java 8");
    }

    private void assertRunsAsWithoutTheJar(Submission session, String misfit) {
        cluster =
                Sandbox.shared()
                        .submit(
                                session.workload("deployment")
                                        .jar(Submission.Jar.FROM_CONFIG_MAP)
                                        .set("slotmanager.number-of-slots.min", 1));

        await("a TaskManager")
                .until(() -> cluster.rest().get("overview").path("taskmanagers").asInt() == 1);
        assertThat(FlinkCluster.names(cluster.taskManagerPods()))
                .containsExactly(session.name() + "-taskmanager-1-1");
        assertThat(cluster.jobManagerLog()).contains("flink-k8s-pool does not work with " + misfit);
    }

    private void assertHasItsPort(String pod) {
        await("the reporter of " + pod)
                .until(
                        () ->
                                cluster.kubectl("logs", pod)
                                        .contains(
                                                "Started PrometheusReporter HTTP server on port 9249"));
    }

    private static Submission onTheHostsNetwork(String name) {
        return Submission.application(name)
                .workload("replicaset")
                .set("kubernetes.hostnetwork.enabled", true)
                .jobManagerPod(NeighbourIT::knowingTheNodes)
                .taskManagerPod(NeighbourIT::knowingTheNodes);
    }

    /** Flink looks up its host's name, and the sandbox's DNS has no nodes. */
    private static PodBuilder knowingTheNodes(PodBuilder pod) {
        for (Node node : Sandbox.shared().client().nodes().list().getItems()) {
            pod.editSpec()
                    .addNewHostAlias()
                    .withIp(node.getStatus().getAddresses().get(0).getAddress())
                    .withHostnames(node.getMetadata().getName())
                    .endHostAlias()
                    .endSpec();
        }
        return pod;
    }

    private static Submission withLimitedDisk(String name) {
        return Disks.withRocksDb(Submission.application(name), 100)
                .workload("replicaset")
                .set("state.backend.rocksdb.localdir", "/state")
                .taskManagerPod(
                        pod ->
                                pod.editSpec()
                                        .addNewVolume()
                                        .withName("state")
                                        .withNewEmptyDir()
                                        .withNewSizeLimit("140Mi")
                                        .endEmptyDir()
                                        .endVolume()
                                        .editFirstContainer()
                                        .addNewVolumeMount()
                                        .withName("state")
                                        .withMountPath("/state")
                                        .endVolumeMount()
                                        .endContainer()
                                        .endSpec());
    }

    private Job start(Submission submission) {
        cluster = Sandbox.shared().submit(submission);
        Job job = cluster.awaitJob();
        job.awaitProgress();
        job.checkpoint();
        return job;
    }
}
