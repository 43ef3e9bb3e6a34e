package dev.flinkpool.cli;

import dev.flinkpool.cli.report.CommandException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.commons.cli.CommandLine;
import org.apache.commons.cli.DefaultParser;
import org.apache.commons.cli.Options;
import org.apache.commons.cli.ParseException;
import org.apache.commons.lang3.math.NumberUtils;
import org.apache.flink.kubernetes.configuration.KubernetesConfigOptions;

/** The parsed command line. */
final class Arguments {
    static final String HELP =
            String.join(
                    "\n",
                    "usage: flink-pool COMMAND [CLUSTER_ID] [OPTION...]",
                    "",
                    "Commands:",
                    "  preview   Print the workloads and RBAC that a configuration needs, or its errors. Offline.",
                    "  check     Ask the cluster whether a configuration works, and what a drain would cost.",
                    "  status    Show pods, jobs and moves, and why a pod is missing. Without an id, every cluster.",
                    "  savings   Show the nodes that an autoscaler could give back, and what stands in the way.",
                    "",
                    "Options:",
                    "  -f, --file PATH        Flink's configuration file or folder, or a FlinkDeployment. - is",
                    "                         standard input. Default: $FLINK_CONF_DIR",
                    "  -D KEY=VALUE           Set a Flink option, over the file's",
                    "  -n, --namespace NAME   Default: kubernetes.namespace",
                    "      --kubeconfig PATH  Default: $KUBECONFIG or ~/.kube/config",
                    "      --context NAME     A context of that file",
                    "  -o, --output FORMAT    text or json",
                    "      --rbac             preview: print only the RBAC, for kubectl apply",
                    "  -w, --watch           status: go on to print what changes",
                    "      --node NAME        status: say why this node cannot be removed",
                    "  -A, --all-namespaces   status: list every cluster, its version and why it is protected",
                    "      --threshold SHARE  savings: the autoscaler's utilization threshold. Default: 0.5",
                    "      --version          Print the version of flink-k8s-pool",
                    "  -h, --help",
                    "",
                    "Exit codes: 0 all is well, 1 a problem was found, 2 wrong usage, 3 Kubernetes gave no answer.",
                    "");

    enum Command {
        PREVIEW,
        CHECK,
        STATUS,
        SAVINGS
    }

    private static final Options OPTIONS =
            new Options()
                    .addOption("f", "file", true, "")
                    .addOption("D", true, "")
                    .addOption("n", "namespace", true, "")
                    .addOption(null, "kubeconfig", true, "")
                    .addOption(null, "context", true, "")
                    .addOption("o", "output", true, "")
                    .addOption(null, "rbac", false, "")
                    .addOption("w", "watch", false, "")
                    .addOption(null, "node", true, "")
                    .addOption("A", "all-namespaces", false, "")
                    .addOption(null, "threshold", true, "")
                    .addOption(null, "version", false, "")
                    .addOption("h", "help", false, "");

    private final CommandLine line;

    Arguments(String... arguments) {
        try {
            line =
                    new DefaultParser(false)
                            .parse(
                                    OPTIONS,
                                    Stream.of(arguments)
                                            .flatMap(Arguments::detach)
                                            .toArray(String[]::new));
        } catch (ParseException e) {
            throw CommandException.usage(e.getMessage() + ".");
        }
    }

    /** The parser would split -Dkey=value, and -ojson, in ways of its own. */
    private static Stream<String> detach(String argument) {
        return argument.matches("(?s)-[Do][^=].*")
                ? Stream.of(argument.substring(0, 2), argument.substring(2))
                : Stream.of(argument);
    }

    boolean wantsHelp() {
        return line.hasOption("help") || line.getArgList().equals(List.of("help"));
    }

    boolean wantsVersion() {
        return line.hasOption("version");
    }

    boolean wantsJson() {
        String format = single("output").orElse("text");
        if (!format.equalsIgnoreCase("text") && !format.equalsIgnoreCase("json")) {
            throw CommandException.usage("--output is '" + format + "'. Use text or json.");
        }
        return format.equalsIgnoreCase("json");
    }

    Command command() {
        List<String> words = line.getArgList();
        if (words.isEmpty()) {
            throw CommandException.usage("Give a command: preview, check, status or savings.");
        }
        if (words.size() > 2) {
            throw CommandException.usage("'" + words.get(2) + "' is one argument too many.");
        }
        for (Command command : Command.values()) {
            if (command.name().equalsIgnoreCase(words.get(0))) {
                allowOnly("rbac", command == Command.PREVIEW, "preview");
                allowOnly(
                        "watch",
                        command == Command.STATUS && !allNamespaces() && node().isEmpty(),
                        "the status of one cluster or namespace");
                allowOnly("node", command == Command.STATUS, "status");
                allowOnly("threshold", command == Command.SAVINGS, "savings");
                allowOnly(
                        "all-namespaces",
                        command == Command.STATUS || command == Command.SAVINGS,
                        "status and savings");
                if (command == Command.SAVINGS || allNamespaces()) {
                    refuseNarrowing(command == Command.SAVINGS ? "savings" : "--all-namespaces");
                }
                return command;
            }
        }
        throw CommandException.usage(
                "There is no command '"
                        + words.get(0)
                        + "'. Use preview, check, status or savings.");
    }

    Optional<String> file() {
        return single("file");
    }

    Optional<String> node() {
        return single("node");
    }

    boolean watches() {
        return line.hasOption("watch");
    }

    Optional<String> clusterId() {
        return line.getArgList().stream().skip(1).findFirst();
    }

    boolean allNamespaces() {
        return line.hasOption("all-namespaces");
    }

    /** Cluster Autoscaler's --scale-down-utilization-threshold. */
    double threshold() {
        String text = single("threshold").orElse("0.5");
        double share = NumberUtils.toDouble(text);
        if (share > 0 && share <= 1) {
            return share;
        }
        throw CommandException.usage(
                "--threshold is '" + text + "'. Give a number above 0 and up to 1, such as 0.65.");
    }

    boolean onlyRbac() {
        return line.hasOption("rbac");
    }

    /** The Flink options that the command line sets. */
    Map<String, String> overrides() {
        Map<String, String> keys = new TreeMap<>();
        for (String property : values("D")) {
            int equals = property.indexOf('=');
            if (equals < 1) {
                throw CommandException.usage("-D" + property + " has no value. Write -DKEY=VALUE.");
            }
            keys.put(property.substring(0, equals), property.substring(equals + 1));
        }
        clusterId().ifPresent(id -> keys.put(KubernetesConfigOptions.CLUSTER_ID.key(), id));
        Map.of(
                        "namespace", KubernetesConfigOptions.NAMESPACE,
                        "kubeconfig", KubernetesConfigOptions.KUBE_CONFIG_FILE,
                        "context", KubernetesConfigOptions.CONTEXT)
                .forEach((flag, option) -> single(flag).ifPresent(v -> keys.put(option.key(), v)));
        return keys;
    }

    private void refuseNarrowing(String wide) {
        Optional<String> narrow = clusterId().or(() -> node().map(name -> "--node"));
        if (narrow.isPresent()) {
            throw CommandException.usage(
                    wide + " covers every cluster. Leave '" + narrow.get() + "' out.");
        }
    }

    private void allowOnly(String option, boolean allowed, String command) {
        if (line.hasOption(option) && !allowed) {
            throw CommandException.usage("--" + option + " goes with " + command + " only.");
        }
    }

    private Optional<String> single(String option) {
        if (values(option).size() > 1) {
            throw CommandException.usage("Give --" + option + " only once.");
        }
        return values(option).stream().findFirst();
    }

    private List<String> values(String option) {
        String[] values = line.getOptionValues(option);
        return values == null ? List.of() : List.of(values);
    }
}
