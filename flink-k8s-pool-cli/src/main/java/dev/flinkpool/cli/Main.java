package dev.flinkpool.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.toList;

import dev.flinkpool.cli.check.Check;
import dev.flinkpool.cli.input.Blueprint;
import dev.flinkpool.cli.input.Input;
import dev.flinkpool.cli.preview.Preview;
import dev.flinkpool.cli.report.CommandException;
import dev.flinkpool.cli.report.Exit;
import dev.flinkpool.cli.report.Report;
import dev.flinkpool.cli.savings.Savings;
import dev.flinkpool.cli.status.FleetStatus;
import dev.flinkpool.cli.status.NamespaceStatus;
import dev.flinkpool.cli.status.NodeStatus;
import dev.flinkpool.cli.status.Watch;
import dev.flinkpool.compat.JarVersion;
import dev.flinkpool.kube.KubeApi;
import java.io.InputStream;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.apache.flink.configuration.ConfigConstants;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.IllegalConfigurationException;
import org.apache.flink.kubernetes.configuration.KubernetesConfigOptions;
import org.apache.flink.kubernetes.kubeclient.FlinkKubeClientFactory;
import org.apache.flink.kubernetes.shaded.com.fasterxml.jackson.databind.ObjectMapper;
import org.apache.flink.kubernetes.shaded.com.fasterxml.jackson.databind.SerializationFeature;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.KubernetesClient;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.KubernetesClientException;
import org.apache.flink.util.FlinkRuntimeException;
import org.jspecify.annotations.Nullable;

/** The entry point of {@code bin/flink-pool}. */
public final class Main {
    private static final String[][] PATIENCE = {
        {"kubernetes.request.retry.backoffLimit", "1"}, {"kubernetes.request.timeout", "15000"}
    };

    private final InputStream in;
    private final PrintStream out;
    private final PrintStream err;
    private final Optional<String> defaultFolder;

    Main(InputStream in, PrintStream out, PrintStream err, Optional<String> defaultFolder) {
        this.in = in;
        this.out = out;
        this.err = err;
        this.defaultFolder = defaultFolder;
    }

    public static void main(String[] arguments) {
        // The client's defaults suit a server, and would keep a person waiting for minutes.
        for (String[] property : PATIENCE) {
            System.getProperties().putIfAbsent(property[0], property[1]);
        }
        Optional<String> folder =
                Optional.ofNullable(System.getenv(ConfigConstants.ENV_FLINK_CONF_DIR))
                        .filter(path -> Files.isDirectory(Path.of(path)));
        PrintStream out = new PrintStream(System.out, true, UTF_8);
        PrintStream err = new PrintStream(System.err, true, UTF_8);
        System.exit(new Main(System.in, out, err, folder).run(arguments));
    }

    int run(String... words) {
        boolean json = false;
        try {
            Arguments arguments = new Arguments(words);
            if (arguments.wantsHelp()) {
                out.print(Arguments.HELP);
                return Exit.OK.code;
            }
            json = arguments.wantsJson();
            if (arguments.wantsVersion()) {
                String version = JarVersion.get();
                out.print(
                        json
                                ? asJson(Map.of("version", version))
                                : "flink-k8s-pool " + version + "\n");
                return Exit.OK.code;
            }
            if (arguments.command() == Arguments.Command.STATUS && arguments.watches()) {
                return watch(arguments);
            }
            Report report = execute(arguments);
            out.print(json ? asJson(report.json()) : report.text());
            return report.exit().code;
        } catch (CommandException e) {
            return fail(e.exit, e.getMessage(), json);
        } catch (KubernetesClientException e) {
            return fail(Exit.NO_ANSWER, "Kubernetes gave no answer: " + KubeApi.describe(e), json);
        } catch (IllegalConfigurationException
                | IllegalArgumentException
                | FlinkRuntimeException e) {
            // This is how Flink, and the driver's settings, refuse a value.
            return fail(Exit.PROBLEM, withCauses(e), json);
        }
    }

    private int watch(Arguments arguments) {

        Configuration keys = read(arguments).configuration();
        try (KubernetesClient client = connect(keys)) {
            Watch.run(
                    () ->
                            NamespaceStatus.read(
                                    client, keys.getOptional(KubernetesConfigOptions.CLUSTER_ID)),
                    Optional.<Function<Report, String>>of(report -> asJson(report.json()))
                            .filter(any -> arguments.wantsJson()),
                    out,
                    err);
        }
        return Exit.OK.code;
    }

    private Input read(Arguments arguments) {
        return Input.read(arguments.file().or(() -> defaultFolder), arguments.overrides(), in);
    }

    private Report execute(Arguments arguments) {
        Arguments.Command command = arguments.command();
        Input input = read(arguments);
        if (command == Arguments.Command.PREVIEW) {
            return new Preview(new Blueprint(input), arguments.onlyRbac());
        }
        if (command == Arguments.Command.CHECK
                && arguments.file().isEmpty()
                && arguments.clusterId().isPresent()) {
            return withClient(
                    input,
                    client ->
                            Check.ofCluster(
                                    client,
                                    arguments.clusterId().get(),
                                    input,
                                    arguments.overrides()));
        }
        if (command == Arguments.Command.CHECK) {
            Blueprint blueprint = new Blueprint(input);
            return withClient(input, client -> new Check(client, blueprint));
        }
        if (command == Arguments.Command.SAVINGS) {
            double threshold = arguments.threshold();
            return withClient(input, client -> new Savings(client, threshold));
        }
        if (arguments.allNamespaces()) {
            return withClient(input, FleetStatus::new);
        }
        Optional<String> id = input.configuration().getOptional(KubernetesConfigOptions.CLUSTER_ID);
        return withClient(
                input,
                client ->
                        arguments
                                .node()
                                .<Report>map(node -> NodeStatus.read(client, node))
                                .orElseGet(() -> NamespaceStatus.read(client, id)));
    }

    private static Report withClient(Input input, Function<KubernetesClient, Report> command) {
        try (KubernetesClient client = connect(input.configuration())) {
            return command.apply(client);
        }
    }

    private static KubernetesClient connect(Configuration configuration) {
        try {
            return FlinkKubeClientFactory.getInstance()
                    .createFabric8ioKubernetesClient(configuration);
        } catch (RuntimeException e) {
            throw new CommandException(
                    Exit.NO_ANSWER, "The kubeconfig cannot be used: " + withCauses(e));
        }
    }

    private int fail(Exit exit, @Nullable String message, boolean json) {
        List<String> faults = String.valueOf(message).lines().collect(toList());
        if (json) {
            out.print(asJson(Map.of("errors", faults)));
        } else {
            faults.forEach(fault -> err.println("flink-pool: " + fault));
        }
        if (exit == Exit.USAGE) {
            err.println("See: flink-pool --help");
        }
        return exit.code;
    }

    private static String withCauses(Throwable failure) {
        StringBuilder text = new StringBuilder();
        for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
            String message = cause.getMessage();
            if (message != null && text.indexOf(message) < 0) {
                text.append(text.length() == 0 ? "" : " ").append(message);
            }
        }
        return text.length() == 0 ? failure.toString() : text.toString();
    }

    private static String asJson(Map<String, Object> report) {
        return new ObjectMapper()
                        .enable(SerializationFeature.ORDER_MAP_ENTRIES_BY_KEYS)
                        .valueToTree(report)
                        .toPrettyString()
                + "\n";
    }
}
