package dev.flinkpool.e2e.sandbox;

import static dev.flinkpool.e2e.Patience.await;
import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpool.demo.DemoJob;
import dev.flinkpool.e2e.Command;
import dev.flinkpool.e2e.Disk;
import dev.flinkpool.flink.PoolDriver;
import dev.flinkpool.plan.Outcome;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.flink.kubernetes.shaded.com.fasterxml.jackson.databind.JsonNode;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Pod;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.KubernetesClient;

/** One Flink cluster on the sandbox, alone in the namespace of its name. */
public final class FlinkCluster {
    static final String START_SCRIPT = "start.sh";

    private static final String KINDS = "deployments,replicasets,statefulsets,pods,services";

    private final Sandbox sandbox;
    private final KubernetesClient client;
    private final String name;

    FlinkCluster(Sandbox sandbox, String name) {
        this.sandbox = sandbox;
        this.client = sandbox.client();
        this.name = name;
    }

    public String name() {
        return name;
    }

    /** What pods see as {@code /data/<name>}. */
    public Path folder() {
        return sandbox.data().resolve(name);
    }

    public FlinkRest rest() {
        return new FlinkRest(client, name, "services/" + name + "-rest");
    }

    /** Under HA a client calls the leader's own address, also when the Service has dropped it. */
    FlinkRest restOfOldestJobManager() {
        Pod oldest =
                jobManagerPods().stream()
                        .min(Comparator.comparing(pod -> pod.getMetadata().getCreationTimestamp()))
                        .orElseThrow();
        return new FlinkRest(client, name, "pods/" + oldest.getMetadata().getName());
    }

    /** JobManagers that start from now on spend this long in their script, deaf to SIGTERM. */
    void delayJobManagers(int seconds) {
        Disk.write(
                folder().resolve(START_SCRIPT),
                "[ \"$DELAYED\" ] || { export DELAYED=1; sleep " + seconds + "; }\n");
    }

    /** Deletes the pod with its grace period, and does not wait. */
    void evict(String... pods) {
        kubectl(
                Stream.concat(Stream.of("delete", "pod", "--wait=false"), Stream.of(pods))
                        .toArray(String[]::new));
    }

    /** Returns the name of the pod that it has evicted. */
    String evictJobManager() {
        String pod = jobManagerPod().getMetadata().getName();
        evict(pod);
        return pod;
    }

    /** Waits for a JobManager's container that is not being stopped, and returns its pod's name. */
    String awaitSuccessor() {
        return await("a successor's process")
                .until(this::jobManagerPod, pod -> "Running".equals(pod.getStatus().getPhase()))
                .getMetadata()
                .getName();
    }

    void awaitNothingLeft() {
        await("every object of " + name + " to go")
                .untilAsserted(() -> assertThat(objects()).isEmpty());
    }

    /** Runs kubectl in the cluster's namespace. */
    public String kubectl(String... arguments) {
        return sandbox.kubectl(
                Stream.concat(Stream.of("-n", name), Stream.of(arguments)).toArray(String[]::new));
    }

    /** Runs a line of shell in the pod's main container. */
    public String exec(String pod, String line) {
        return kubectl("exec", pod, "-c", "flink-main-container", "--", "bash", "-c", line).strip();
    }

    /** Waits for an application's job to process records. */
    public Job awaitJob() {
        Job job = awaitJobId();
        await("a first record in " + name)
                .failFast(this::assertNoFatalError)
                .until(() -> job.journal().distinctRecords() > 0);
        job.awaitProgress();
        return job;
    }

    /** Waits only for the job to be submitted. */
    public Job awaitJobId() {
        String id =
                await("a job in " + name)
                        .failFast(this::assertNoFatalError)
                        .until(
                                () -> rest().get("jobs").at("/jobs/0/id").asText(),
                                i -> !i.isEmpty());
        return new Job(this, id, folder());
    }

    /** Submits the demo job to a session, without waiting for it to run. */
    public Job startJob(String jobName, Map<String, String> options) {
        return startJob(DemoJob.class, jobName, options);
    }

    public Job startJob(
            Class<?> main, String jobName, Map<String, String> options, String... arguments) {
        await("the session " + name)
                .failFast(this::assertNoFatalError)
                .until(() -> rest().get("jars").has("files"));
        Path uploads = folder().resolve("flink-web-upload");
        Command.run("install", "-m", "644", Project.DEMO_JOB.toString(), uploads.toString());
        Map<String, Object> request =
                Map.of(
                        "entryClass",
                        main.getName(),
                        "programArgsList",
                        Stream.concat(
                                        Stream.of("--folder", "/data/" + name + "/" + jobName),
                                        Stream.of(arguments))
                                .toList(),
                        "flinkConfiguration",
                        options);
        Path jobFolder = Disk.createSharedFolder(folder().resolve(jobName));
        JsonNode answer = rest().send("POST", "jars/demo-job.jar/run", request);
        return new Job(this, answer.get("jobid").asText(), jobFolder);
    }

    /** Every TaskManager pod, by name: parked, pending and terminating ones too. */
    public List<Pod> taskManagerPods() {
        return pods("taskmanager");
    }

    /** The TaskManager pods that the scheduler may see. */
    public List<Pod> admittedPods() {
        return taskManagerPods().stream()
                .filter(pod -> pod.getSpec().getSchedulingGates().isEmpty())
                .toList();
    }

    public Pod jobManagerPod() {
        return pods("jobmanager").stream()
                .filter(pod -> !pod.isMarkedForDeletion())
                .findFirst()
                .orElseThrow();
    }

    /** Terminating ones too. */
    public List<Pod> jobManagerPods() {
        return pods("jobmanager");
    }

    /** The nodes that have none of the cluster's pods. */
    public List<String> otherNodes() {
        List<String> used =
                client.pods().inNamespace(name).list().getItems().stream()
                        .map(pod -> pod.getSpec().getNodeName())
                        .toList();
        return Nodes.ALL.stream().filter(node -> !used.contains(node)).toList();
    }

    /** Null if there is none. */
    public Pod pod(String podName) {
        return client.pods().inNamespace(name).withName(podName).get();
    }

    public String nodeOf(String podName) {
        return pod(podName).getSpec().getNodeName();
    }

    /** Waits until Flink has exactly this many TaskManagers, and no other pod is admitted. */
    public void awaitTaskManagers(int count) {
        await(count + " TaskManagers in " + name + ", and no other admitted pod")
                .until(
                        () -> {
                            List<String> registered = rest().taskManagers();
                            return registered.size() == count
                                    && registered.equals(names(admittedPods()));
                        });
    }

    /** The nodes of the job's TaskManagers, each once. */
    public List<String> nodesOf(Job job) {
        return job.taskManagers().stream().map(this::nodeOf).distinct().sorted().toList();
    }

    public List<Pod> podsOf(Job job) {
        return job.taskManagers().stream().map(this::pod).toList();
    }

    /** Sends SIGKILL to the pod's JVM, as the kernel does when memory runs out. */
    public void kill(String podName) {
        killer(podName).run();
    }

    /** Looks the container up now, so that the kill itself is quick. */
    Runnable killer(String podName) {
        String container =
                pod(podName).getStatus().getContainerStatuses().stream()
                        .filter(status -> status.getName().equals("flink-main-container"))
                        .findFirst()
                        .orElseThrow()
                        .getContainerID()
                        .replace("containerd://", "");
        String node = Disk.read(sandbox.folder().resolve(nodeOf(podName) + "/pid")).strip();
        return () ->
                sandbox.startInside(
                                List.of(
                                        "nsenter",
                                        "--mount",
                                        "--target",
                                        node,
                                        "ctr",
                                        "-n",
                                        "k8s.io",
                                        "tasks",
                                        "kill",
                                        "--signal=SIGKILL",
                                        container))
                        .join()
                        .orThrow();
    }

    /** Kills the JobManager, and keeps it away until {@link #startJobManager}. */
    public void stopJobManager() {
        String pod = jobManagerPod().getMetadata().getName();
        kill(pod);
        client.apps().deployments().inNamespace(name).withName(name).scale(0);
        client.pods().inNamespace(name).withName(pod).withGracePeriod(1).delete();
        await("the JobManager to go").until(() -> pods("jobmanager").isEmpty());
    }

    public void startJobManager() {
        client.apps().deployments().inNamespace(name).withName(name).scale(1);
    }

    public void replaceJobManager() {
        stopJobManager();
        startJobManager();
    }

    /** The log file of one pod's running process. */
    String logOf(String podName) {
        return Disk.list(folder().resolve("log")).stream()
                .filter(file -> file.toString().endsWith(podName + ".log"))
                .map(Disk::read)
                .collect(Collectors.joining());
    }

    /** What all of the cluster's JobManagers have logged, oldest first. */
    public String jobManagerLog() {
        return Disk.list(folder().resolve("log")).stream()
                .filter(file -> file.toString().matches(".*-kubernetes-(application|session)-.*"))
                .map(Disk::read)
                .sorted()
                .collect(Collectors.joining());
    }

    /**
     * The driver's log lines with this reason, such as {@code HandoverCompleted}. An outcome comes
     * a moment after the job runs again, so for those it waits until every cutover has one.
     */
    public List<String> reports(String reason) {
        String log =
                Stream.of(Outcome.values()).anyMatch(one -> one.reason().toString().equals(reason))
                        ? await("the outcome of every cutover")
                                .until(this::jobManagerLog, FlinkCluster::hasAllOutcomes)
                        : jobManagerLog();
        return log.lines().filter(line -> line.contains("[" + reason + "] ")).toList();
    }

    /** Only its outcome names a handover after its cutover. */
    private static boolean hasAllOutcomes(String log) {
        // A JobManager's own may be lost with its successor.
        return Pattern.compile(
                        "\\[HandoverCutOver] (?!Cutting over the JobManager).*(\\(handover [0-9.]+\\))")
                .matcher(log)
                .results()
                .allMatch(
                        cutover ->
                                log.substring(cutover.end())
                                        .lines()
                                        .filter(line -> line.contains(PoolDriver.class.getName()))
                                        .anyMatch(line -> line.contains(cutover.group(1))));
    }

    /** Deletes the cluster as Flink's manual says to, and returns the time until no pod is left. */
    public Duration delete() {
        Instant start = Instant.now();
        client.apps().deployments().inNamespace(name).withName(name).delete();
        await("the pods of " + name + " to go").until(this::hasNoPods);
        return Duration.between(start, Instant.now());
    }

    /** Everything in the namespace that Flink or the driver can create, as {@code kind/name}. */
    public List<String> objects() {
        return kubectl("get", KINDS + ",configmaps,controllerrevisions,pvc", "-o", "name")
                .lines()
                .filter(object -> !object.matches("configmap/(kube-root-ca.crt|flink-k8s-pool)"))
                .toList();
    }

    /** Ends the cluster without grace, and deletes its namespace. */
    public void discard() {
        client.namespaces().withName(name).delete();
        client.apps().deployments().inNamespace(name).delete();
        client.apps().replicaSets().inNamespace(name).delete();
        client.apps().statefulSets().inNamespace(name).delete();
        await("the pods of " + name + " to go")
                .until(
                        () -> {
                            client.pods().inNamespace(name).withGracePeriod(1).delete();
                            return hasNoPods();
                        });
    }

    void saveEvidence(Path target) {
        Disk.write(target.resolve("objects.txt"), kubectl("get", KINDS, "-o", "wide"));
        Disk.write(target.resolve("objects.yaml"), kubectl("get", KINDS, "-o", "yaml"));
        Disk.write(target.resolve("events.txt"), kubectl("events"));
        Disk.write(target.resolve("jobmanager.log"), jobManagerLog());
        for (Path log : Disk.list(folder().resolve("log"))) {
            Disk.write(target.resolve("log").resolve(log.getFileName()), Disk.read(log));
        }
    }

    public static List<String> names(List<Pod> pods) {
        return pods.stream().map(pod -> pod.getMetadata().getName()).toList();
    }

    /** A StatefulSet reuses names, so only these tell a kept pod from a replaced one. */
    public static List<String> uids(List<Pod> pods) {
        return pods.stream().map(pod -> pod.getMetadata().getUid()).toList();
    }

    private void assertNoFatalError() {
        String log = jobManagerLog();
        int fatal = log.indexOf("Fatal error occurred");
        if (fatal >= 0) {
            throw new AssertionError(log.substring(fatal, Math.min(log.length(), fatal + 4000)));
        }
    }

    private boolean hasNoPods() {
        return client.pods().inNamespace(name).list().getItems().isEmpty();
    }

    private List<Pod> pods(String component) {
        return client
                .pods()
                .inNamespace(name)
                .withLabel("component", component)
                .list()
                .getItems()
                .stream()
                .sorted(Comparator.comparing(pod -> pod.getMetadata().getName()))
                .toList();
    }
}
