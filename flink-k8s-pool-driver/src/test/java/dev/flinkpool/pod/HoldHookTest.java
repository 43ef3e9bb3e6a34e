package dev.flinkpool.pod;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import org.apache.flink.configuration.IllegalConfigurationException;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Pod;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.PodSpec;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.PodTemplateSpec;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.PodTemplateSpecBuilder;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Runs the hook with real bash. A socket on loopback stands for the JobManager's REST service, and
 * the test writes the agent's word.
 */
@Timeout(60)
class HoldHookTest {
    private static final Duration LONG = Duration.ofMinutes(5);

    private final List<Process> hooks = new ArrayList<>();
    private final String podUid = UUID.randomUUID().toString();
    private Duration grace = Duration.ofSeconds(5);
    private ServerSocket jobManager;

    @BeforeEach
    void listen() throws IOException {
        jobManager = new ServerSocket(0, 200, InetAddress.getLoopbackAddress());
    }

    @AfterEach
    void stop() throws IOException {
        hooks.forEach(Process::destroyForcibly);
        jobManager.close();
        for (String name : List.of("agent", "begun", "ended")) {
            Files.deleteIfExists(file(name));
        }
    }

    @Test
    void itHoldsOnTheAgentsWordWithNoRestServiceAndEndsWhenLetGo() throws Exception {
        jobManager.close();
        agentSays("hold-0");
        Process hook = run(LONG, "{exec: {command: [printf, own]}}");
        await().until(() -> Files.exists(file("begun")));
        for (int renewal = 1; renewal <= 2; renewal++) {
            assertThat(hook.waitFor(500, TimeUnit.MILLISECONDS)).isFalse();
            agentSays("hold-" + renewal);
        }
        assertThat(hook.waitFor(6, TimeUnit.SECONDS)).as("in a long pause of the JVM").isFalse();
        assertThat(file("ended")).doesNotExist();

        agentSays("go");

        assertThat(hook.waitFor(15, TimeUnit.SECONDS)).as("before the word goes stale").isTrue();
        assertThat(output(hook)).isEqualTo("own");
        assertThat(file("ended")).exists();
    }

    @Test
    void aFrozenAgentHoldsNothingAlthoughTheJobManagerAnswers() throws Exception {
        agentSays("hold-0");

        assertThat(run(LONG, "null").waitFor()).isZero();
    }

    @Test
    void itTurnsToTheRestServiceWhenTheAgentStepsAside() throws Exception {
        agentSays("hold-0");
        Process hook = run(LONG, "null");
        await().until(() -> Files.exists(file("begun")));

        Files.delete(file("agent"));

        jobManager.accept().close();
        jobManager.accept().close();
        assertThat(hook.isAlive()).isTrue();
    }

    @Test
    void aTaskManagerThatHasNotConnectedYetIsNotHeld() throws Exception {
        String answering = "/dev/tcp/127.0.0.1/" + jobManager.getLocalPort();

        assertThat(run(LONG, "null", answering, "no such connection").waitFor()).isZero();
    }

    @Test
    void theUsersGracePeriodEndsTheirHookAndAllElseInTheContainerButNothingOutside()
            throws Exception {
        String deaf = "trap '' TERM; read";
        Process inside = start(List.of("bash", "-c", deaf), podUid);
        Process outside = start(List.of("bash", "-c", "read"), podUid + "-other");
        Instant start = Instant.now();

        run(Duration.ZERO, "{exec: {command: [sleep, '600']}}").waitFor();

        assertThat(Duration.between(start, Instant.now())).isGreaterThanOrEqualTo(grace);
        assertThat(inside.waitFor()).isEqualTo(128 + 9);
        assertThat(outside.isAlive()).isTrue();
    }

    @Test
    void aStartScriptThatLostSigtermIsEndedWithoutWaitingForTheGracePeriod() throws Exception {
        grace = LONG;
        agentSays("hold-0");
        Process script = start(List.of("bash", "-c", "read"), podUid);

        assertThat(run(LONG, "null", "/no/such/service", "no such connection").waitFor()).isZero();

        assertThat(script.waitFor()).isEqualTo(128 + 15);
    }

    @Test
    void aRestartedContainerIsNotHeldAndDoesNotRunTheUsersHookAgain() throws Exception {
        String own = "{exec: {command: [printf, own]}}";
        assertThat(output(run(Duration.ZERO, own))).isEqualTo("own");

        assertThat(output(run(LONG, own))).isEmpty();
    }

    @Test
    void theKubeletHearsThatTheUsersHookFailed() throws Exception {
        assertThat(run(Duration.ZERO, "{exec: {command: [bash, -c, exit 3]}}").waitFor())
                .isEqualTo(3);
    }

    @Test
    void itHoldsWhileTheJobManagerAnswersAndEndsOnceItIsGone() throws Exception {
        Process hook = run(LONG, "null");
        for (int probes = 0; probes < 5; probes++) {
            jobManager.accept().close();
        }
        assertThat(hook.isAlive()).isTrue();

        jobManager.close();

        assertThat(hook.waitFor()).isZero();
        assertThat(output(hook)).isEmpty();
    }

    /** The listening socket plays the RPC port that the key names. */
    @ParameterizedTest
    @CsvSource({
        "jobmanager.rpc.port, false, true, 1",
        "jobmanager.rpc.port, false, false, 3",
        "taskmanager.rpc.port, false, true, 1",
        "taskmanager.rpc.port, false, false, 3",
        "jobmanager.rpc.port, true, true, 3"
    })
    void oneMissIsEnoughOnceTheTaskManagersOwnConnectionHasClosed(
            String portKey, boolean hostNetwork, boolean closed, int misses) throws Exception {
        Workloads workloads =
                new Workloads()
                        .set(portKey, String.valueOf(jobManager.getLocalPort()))
                        .set("kubernetes.hostnetwork.enabled", String.valueOf(hostNetwork));
        try (Socket caller = new Socket(jobManager.getInetAddress(), jobManager.getLocalPort())) {
            ServerSocket rest = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
            String printMisses = "{exec: {command: [bash, -c, 'printf $misses']}}";
            Process hook =
                    run(
                            LONG,
                            printMisses,
                            "/dev/tcp/127.0.0.1/" + rest.getLocalPort(),
                            HoldHook.rpcConnection(workloads.config));
            try (rest) {
                rest.accept().close();
                if (closed) {
                    jobManager.accept().close();
                    // The hook looks at the connection before each probe.
                    rest.accept().close();
                }
            }

            assertThat(output(hook)).isEqualTo(String.valueOf(misses));
        }
    }

    @Test
    void itEndsAtTheTimeout() throws Exception {
        Instant start = Instant.now();

        assertThat(run(Duration.ofSeconds(2), "null").waitFor()).isZero();

        assertThat(Duration.between(start, Instant.now()))
                .isGreaterThanOrEqualTo(Duration.ofSeconds(2));
    }

    @Test
    void aServiceThatNeitherAnswersNorRefusesCountsAsGone() throws Exception {
        jobManager.close();
        // Once its short queue is full, the kernel lets further attempts hang.
        jobManager = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());

        assertThat(run(LONG, "null").waitFor()).isZero();
    }

    @Test
    void theUsersCommandRunsAfterwardsWithItsArgumentsAsText() throws Exception {
        String text = "a b; echo $HOME `id` \"q\" *";

        Process hook = run(Duration.ZERO, "{exec: {command: [printf, '%s', '" + text + "']}}");

        assertThat(output(hook)).isEqualTo(text);
    }

    @Test
    void theUsersHttpHookIsSentAfterwards() throws Exception {
        try (ServerSocket app = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            Process hook =
                    run(
                            Duration.ZERO,
                            "{httpGet: {port: %d, path: 'stop?a=$(id)&b=%%s', httpHeaders: [{name: X-Why, value: '`id`'}]}}"
                                    .formatted(app.getLocalPort()));

            try (Socket call = app.accept()) {
                assertThat(
                                new BufferedReader(
                                                new InputStreamReader(call.getInputStream(), UTF_8))
                                        .lines()
                                        .takeWhile(line -> !line.isEmpty()))
                        .startsWith("GET /stop?a=$(id)&b=%s HTTP/1.1")
                        .contains("X-Why: `id`");
                call.getOutputStream().write("HTTP/1.1 200 OK\r\n\r\n".getBytes(UTF_8));
            }
            assertThat(hook.waitFor()).isZero();
        }
    }

    @Test
    void theUsersSleepHookStillSleeps() throws Exception {
        Instant start = Instant.now();

        assertThat(run(Duration.ZERO, "{sleep: {seconds: 2}}").waitFor()).isZero();

        assertThat(Duration.between(start, Instant.now()))
                .isGreaterThanOrEqualTo(Duration.ofSeconds(2));
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "{httpGet: {port: 80, scheme: HTTPS}} | Make it an exec hook",
                "{httpGet: {port: admin}} | Give a number"
            })
    void aHookThatBashCannotRunIsRefused(String own, String fix) {
        assertThatThrownBy(() -> run(LONG, own))
                .isInstanceOf(IllegalConfigurationException.class)
                .hasMessageContaining(fix);
    }

    @Test
    void theHoldIsAddedToTheUsersGracePeriod() {
        String template = "{metadata: {}, spec: {terminationGracePeriodSeconds: 45}}";

        assertThat(new Workloads().template(template).podSpec().getTerminationGracePeriodSeconds())
                .isEqualTo(345);
        PodSpec plain = new Workloads("handover.enabled=false").template(template).podSpec();
        assertThat(plain.getTerminationGracePeriodSeconds()).isEqualTo(45);
        assertThat(Workloads.main(plain).getLifecycle()).isNull();
    }

    @ParameterizedTest
    @CsvSource({
        "ClusterIP, 9000, /dev/tcp/orders-rest.streams/8081",
        "Headless_ClusterIP, 9000, /dev/tcp/orders-rest.streams/9000",
        "Headless_ClusterIP, 0, /dev/udp/orders-rest.streams/8081"
    })
    void itProbesTheRestService(String serviceType, String bindPort, String probe) {
        Workloads workloads =
                new Workloads()
                        .set("kubernetes.rest-service.exposed.type", serviceType)
                        .set("rest.bind-port", bindPort);

        assertThat(HoldHook.restProbe(workloads.config)).isEqualTo(probe);
    }

    private Process run(Duration timeout, String ownHook) throws IOException {
        return run(timeout, ownHook, "/dev/tcp/127.0.0.1/" + jobManager.getLocalPort(), ".");
    }

    private Process run(Duration timeout, String ownHook, String probe, String connection)
            throws IOException {
        Pod pod =
                Workloads.pod(
                        "{spec: {terminationGracePeriodSeconds: "
                                + grace.toSeconds()
                                + ", containers: [{name: flink-main-container, lifecycle: {preStop: "
                                + ownHook
                                + "}}]}}");
        PodTemplateSpec template = new PodTemplateSpecBuilder().withSpec(pod.getSpec()).build();
        new HoldHook(timeout, probe, connection).decorate(template);
        return start(
                Workloads.main(template.getSpec())
                        .getLifecycle()
                        .getPreStop()
                        .getExec()
                        .getCommand(),
                podUid);
    }

    private Process start(List<String> command, String uid) throws IOException {
        ProcessBuilder builder = new ProcessBuilder(command);
        builder.environment().put("FLINK_K8S_POOL_POD_UID", uid);
        builder.environment().put("FLINK_K8S_POOL_POD_IP", "127.0.0.1");
        // Bash keeps an inherited variable exported, so the next command can read the count.
        builder.environment().put("misses", "");
        Process hook = builder.redirectErrorStream(true).start();
        hooks.add(hook);
        return hook;
    }

    private Path file(String name) {
        return Path.of(HoldHook.AGENT_FILES + podUid + "." + name);
    }

    private void agentSays(String word) throws IOException {
        Files.move(
                Files.writeString(file("draft"), word + "\n"),
                file("agent"),
                StandardCopyOption.ATOMIC_MOVE);
    }

    private static String output(Process hook) throws IOException {
        return new String(hook.getInputStream().readAllBytes(), UTF_8);
    }
}
