package dev.flinkpool.pod;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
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

/** Runs the hook with real bash. A socket on loopback stands for the JobManager's REST service. */
@Timeout(60)
class HoldHookTest {
    private static final Duration LONG = Duration.ofMinutes(5);

    private final List<Process> hooks = new ArrayList<>();
    private ServerSocket jobManager;

    @BeforeEach
    void listen() throws IOException {
        jobManager = new ServerSocket(0, 200, InetAddress.getLoopbackAddress());
    }

    @AfterEach
    void stop() throws IOException {
        hooks.forEach(Process::destroyForcibly);
        jobManager.close();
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
            if (closed) {
                jobManager.accept().close();
            }
            String printMisses = "{exec: {command: [bash, -c, 'printf $misses']}}";
            Process hook =
                    run(
                            LONG,
                            printMisses,
                            "/no/such/service",
                            HoldHook.rpcConnection(workloads.config));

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
                        "{spec: {containers: [{name: flink-main-container, lifecycle: {preStop: "
                                + ownHook
                                + "}}]}}");
        PodTemplateSpec template = new PodTemplateSpecBuilder().withSpec(pod.getSpec()).build();
        new HoldHook(timeout, probe, connection).decorate(template);
        ProcessBuilder builder =
                new ProcessBuilder(
                        Workloads.main(template.getSpec())
                                .getLifecycle()
                                .getPreStop()
                                .getExec()
                                .getCommand());
        builder.environment().put("FLINK_K8S_POOL_POD_IP", "127.0.0.1");
        // Bash keeps an inherited variable exported, so the next command can read the count.
        builder.environment().put("misses", "");
        Process hook = builder.redirectErrorStream(true).start();
        hooks.add(hook);
        return hook;
    }

    private static String output(Process hook) throws IOException {
        return new String(hook.getInputStream().readAllBytes(), UTF_8);
    }
}
