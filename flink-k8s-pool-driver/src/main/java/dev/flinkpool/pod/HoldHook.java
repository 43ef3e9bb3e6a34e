package dev.flinkpool.pod;

import dev.flinkpool.config.PoolSettings;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.stream.Collectors;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.IllegalConfigurationException;
import org.apache.flink.configuration.JobManagerOptions;
import org.apache.flink.configuration.RestOptions;
import org.apache.flink.configuration.TaskManagerOptions;
import org.apache.flink.kubernetes.configuration.KubernetesConfigOptions;
import org.apache.flink.kubernetes.kubeclient.decorators.ExternalServiceDecorator;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Container;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.HTTPGetAction;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Lifecycle;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.LifecycleHandler;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.LifecycleHandlerBuilder;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.PodSpec;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.PodTemplateSpec;
import org.apache.flink.kubernetes.utils.Constants;
import org.apache.flink.kubernetes.utils.KubernetesUtils;

/**
 * Holds SIGTERM back from a stopping TaskManager, so that it works on during a handover. The hold
 * always ends: when the agent says so, at the timeout, or with no agent soon after the JobManager
 * is gone. The user's own hook then runs with its whole grace period. The scripts are fixed text;
 * all else reaches them as arguments.
 */
final class HoldHook implements PodDecorator {
    /** The pod's UID completes it. The agent has the same path. */
    static final String AGENT_FILES = "/dev/shm/flink-k8s-pool-";

    private static final String POD_IP_VARIABLE = "FLINK_K8S_POOL_POD_IP";

    private static final String HOLD =
            new String(Resources.read("pre-stop.sh"), StandardCharsets.UTF_8)
                    .lines()
                    .map(String::strip)
                    .filter(line -> !line.isEmpty() && !line.startsWith("#"))
                    .collect(Collectors.joining("\n"));

    private static final String SLEEP = "exec 8<> <(:); read -r -t \"$1\" -u 8; exit 0";

    /** Arguments: the host or nothing for the pod's address, the port, the request. */
    private static final String HTTP_GET =
            "exec 3<>\"/dev/tcp/${1:-$"
                    + POD_IP_VARIABLE
                    + "}/$2\" && printf %s \"$3\" >&3 && read -r -u 3";

    private final long holdSeconds;
    private final String probePath;
    private final String rpcConnection;

    HoldHook(Duration timeout, String probePath, String rpcConnection) {
        this.holdSeconds = timeout.plusMillis(999).toSeconds();
        this.probePath = probePath;
        this.rpcConnection = rpcConnection;
    }

    /**
     * Matches an established (01) connection in /proc/net/tcp, whichever side has opened it. On the
     * host's network the ports are not known, so it matches anything.
     */
    static String rpcConnection(Configuration flinkConfig) {
        if (KubernetesUtils.isHostNetwork(flinkConfig)) {
            return ".";
        }
        int ownPort =
                flinkConfig
                        .getOptional(TaskManagerOptions.RPC_BIND_PORT)
                        .orElseGet(
                                () ->
                                        KubernetesUtils.parsePort(
                                                flinkConfig, TaskManagerOptions.RPC_PORT));
        return String.format(
                ":(%04X|%04X [0-9A-F:]+) 01 ", flinkConfig.get(JobManagerOptions.PORT), ownPort);
    }

    /** What bash opens to learn whether the JobManager's REST service is there. */
    static String restProbe(Configuration flinkConfig) {
        String host =
                ExternalServiceDecorator.getNamespacedExternalServiceName(
                        flinkConfig.get(KubernetesConfigOptions.CLUSTER_ID),
                        flinkConfig.get(KubernetesConfigOptions.NAMESPACE));
        String port = String.valueOf(flinkConfig.get(RestOptions.PORT));
        if (flinkConfig.get(KubernetesConfigOptions.REST_SERVICE_EXPOSED_TYPE)
                == KubernetesConfigOptions.ServiceExposedType.Headless_ClusterIP) {
            // A headless service maps no port. If the JobManager picks its own, only the name is
            // left to test: it resolves while the pod is ready, and opening UDP sends nothing.
            String bound = flinkConfig.getOptional(RestOptions.BIND_PORT).orElse(port);
            return bound.matches("[1-9][0-9]*")
                    ? "/dev/tcp/" + host + "/" + bound
                    : "/dev/udp/" + host + "/" + port;
        }
        return "/dev/tcp/" + host + "/" + port;
    }

    @Override
    public void decorate(PodTemplateSpec template) {
        PodSpec pod = template.getSpec();
        Container main = PodDecorator.mainContainer(pod).orElseThrow();
        Lifecycle lifecycle = Objects.requireNonNullElseGet(main.getLifecycle(), Lifecycle::new);
        long usersGrace = GracePeriods.makeRoomForHold(pod, holdSeconds);
        List<String> command =
                bash(
                        HOLD,
                        "hold",
                        String.valueOf(holdSeconds),
                        String.valueOf(usersGrace),
                        AGENT_FILES,
                        probePath,
                        rpcConnection);
        if (lifecycle.getPreStop() != null) {
            command.addAll(asCommand(lifecycle.getPreStop(), main));
        }
        lifecycle.setPreStop(
                new LifecycleHandlerBuilder().withNewExec().withCommand(command).endExec().build());
        main.setLifecycle(lifecycle);
    }

    private static List<String> asCommand(LifecycleHandler hook, Container main) {
        if (hook.getExec() != null) {
            return ModelJson.orEmpty(hook.getExec().getCommand());
        }
        if (hook.getHttpGet() != null) {
            return httpGet(hook.getHttpGet(), main);
        }
        // Flink 1.20's fabric8 has no field for this one. A tcpSocket hook never ran in a kubelet.
        long seconds = ModelJson.tree(hook).at("/sleep/seconds").asLong();
        return seconds > 0 ? bash(SLEEP, "sleep", String.valueOf(seconds)) : List.of();
    }

    private static List<String> httpGet(HTTPGetAction get, Container main) {
        if ("HTTPS".equals(get.getScheme())) {
            throw refusal("uses the scheme HTTPS, which bash cannot speak. Make it an exec hook");
        }
        String host = Objects.requireNonNullElse(get.getHost(), "");
        String port = portOf(get, main);
        String path =
                Objects.requireNonNullElse(get.getPath(), "")
                        .replaceFirst("^/?", "/")
                        .replace(" ", "%20");
        List<String> lines =
                new ArrayList<>(List.of("GET " + path + " HTTP/1.1", "Connection: close"));
        ModelJson.orEmpty(get.getHttpHeaders())
                .forEach(header -> lines.add(header.getName() + ": " + header.getValue()));
        if (lines.stream().noneMatch(line -> line.toLowerCase(Locale.ROOT).startsWith("host:"))) {
            lines.add("Host: " + (host.isEmpty() ? "localhost" : host) + ":" + port);
        }
        if (lines.stream().anyMatch(line -> line.contains("\r") || line.contains("\n"))) {
            throw refusal("has a line break in its path or a header. Remove it");
        }
        main.setEnv(
                ModelJson.plus(
                        main.getEnv(),
                        PodDecorator.variableFromField(POD_IP_VARIABLE, "status.podIP")));
        return bash(HTTP_GET, "http-get", host, port, String.join("\r\n", lines) + "\r\n\r\n");
    }

    private static String portOf(HTTPGetAction get, Container main) {
        String port = ModelJson.tree(get).path("port").asText();
        if (port.matches("[0-9]+")) {
            return port;
        }
        return ModelJson.orEmpty(main.getPorts()).stream()
                .filter(declared -> port.equals(declared.getName()))
                .map(declared -> String.valueOf(declared.getContainerPort()))
                .findFirst()
                .orElseThrow(
                        () ->
                                refusal(
                                        "names the port '"
                                                + port
                                                + "', which the container lacks. Give a number"));
    }

    private static IllegalConfigurationException refusal(String what) {
        return new IllegalConfigurationException(
                "The preStop httpGet hook of "
                        + Constants.MAIN_CONTAINER_NAME
                        + " "
                        + what
                        + ", or set "
                        + PoolSettings.KEY_PREFIX
                        + "handover.enabled to false.");
    }

    private static List<String> bash(String script, String name, String... arguments) {
        List<String> command =
                new ArrayList<>(List.of("bash", "-c", script, "flink-k8s-pool-" + name));
        command.addAll(List.of(arguments));
        return command;
    }
}
