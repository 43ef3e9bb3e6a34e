package dev.flinkpool.benchmark;

import dev.flinkpool.e2e.Command;
import dev.flinkpool.e2e.sandbox.Sandbox;
import dev.flinkpool.e2e.sandbox.Submission;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.commons.cli.CommandLine;

/** One row of the state benchmark, written as {@code pool:rocksdb:2x2048}. */
record StateCase(Setup setup, String backend, int taskManagers, int mebibytesEach) {
    static final String FORM =
            Setup.FORM + ":rocksdb|full|heap|forst|changelog:<1 or 2 TaskManagers>x<MiB on each>";

    private static final Pattern TEXT =
            Pattern.compile(
                    "("
                            + Setup.FORM
                            + "):(rocksdb|full|heap|forst|changelog):([12])x([1-9][0-9]{0,4})");

    /** Those on the command line, or else the usual ones. */
    static List<StateCase> of(CommandLine line, List<String> usual) {
        return (line.getArgList().isEmpty() ? usual : line.getArgList())
                .stream().distinct().map(StateCase::parse).toList();
    }

    /** The next case needs the disk. */
    void discard() {
        Sandbox.shared().discardClusters();
        Command.run("rm", "-rf", Sandbox.shared().data().resolve(id() + "/checkpoints").toString());
    }

    private static StateCase parse(String text) {
        Matcher parts = TEXT.matcher(text);
        if (!parts.matches()) {
            throw new IllegalArgumentException("'" + text + "' is not a case. Write " + FORM + ".");
        }
        return new StateCase(
                Setup.of(parts.group(1)),
                parts.group(2),
                Integer.parseInt(parts.group(3)),
                Integer.parseInt(parts.group(4)));
    }

    String id() {
        return setup.id() + "-" + backend + "-" + taskManagers + "x" + mebibytesEach;
    }

    int mebibytes() {
        return taskManagers * mebibytesEach;
    }

    Submission applyTo(Submission submission) {
        Map<String, String> types = Map.of("heap", "hashmap", "forst", "forst");
        setup.applyTo(submission)
                .set("parallelism.default", taskManagers)
                .set("state.backend.type", types.getOrDefault(backend, "rocksdb"))
                .set(
                        "execution.checkpointing.incremental",
                        !backend.equals("full") && !backend.equals("heap"))
                .jobArguments("--ballast-mb=" + mebibytes());
        if (backend.equals("heap")) {
            // Room for the state, and for what a checkpoint keeps of the last one.
            submission
                    .set("taskmanager.memory.process.size", 1728 + 3 * mebibytesEach + "m")
                    .set("taskmanager.memory.managed.size", 0);
        }
        if (backend.equals("changelog")) {
            submission
                    .set("state.changelog.enabled", true)
                    .set("state.changelog.storage", "filesystem")
                    .set("state.changelog.periodic-materialize.interval", "30s")
                    .set("state.changelog.dstl.dfs.upload.max-in-flight", "256mb")
                    .set(
                            "state.changelog.dstl.dfs.base-path",
                            "metered:///data/" + id() + "/changelog");
        }
        return setup == Setup.STOCK
                ? submission.set("execution.state-recovery.from-local", true)
                : submission;
    }
}
