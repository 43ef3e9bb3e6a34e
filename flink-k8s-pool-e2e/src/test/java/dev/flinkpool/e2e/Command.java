package dev.flinkpool.e2e;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** A program run without a shell. Its output goes to files, so it never blocks on a pipe. */
public final class Command {
    /** Enough for a download, and always more than a drain's own limit. */
    private static final Duration LIMIT = Patience.forDrain().plusMinutes(8);

    public record Result(List<String> command, int exitCode, String out, String err) {
        /** The standard output, if the program succeeded. */
        public String orThrow() {
            if (exitCode != 0) {
                throw new IllegalStateException(
                        String.join(" ", command) + " exited with " + exitCode + "\n" + out + err);
            }
            return out.strip();
        }
    }

    private Command() {}

    public static String run(String... command) {
        return start(List.of(command), "").join().orThrow();
    }

    public static CompletableFuture<Result> start(List<String> command, String input) {
        return start(command, input, LIMIT);
    }

    public static CompletableFuture<Result> start(
            List<String> command, String input, Duration limit) {
        try {
            Path in = Files.writeString(Files.createTempFile("command", ".in"), input);
            Path out = Files.createTempFile("command", ".out");
            Path err = Files.createTempFile("command", ".err");
            Process process =
                    new ProcessBuilder(command)
                            .redirectInput(in.toFile())
                            .redirectOutput(out.toFile())
                            .redirectError(err.toFile())
                            .start();
            Files.delete(in);
            CompletableFuture.delayedExecutor(limit.toSeconds(), TimeUnit.SECONDS)
                    .execute(process::destroyForcibly);
            return process.onExit()
                    .thenApply(
                            ended -> new Result(command, ended.exitValue(), take(out), take(err)));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static String take(Path file) {
        try {
            String text = new String(Files.readAllBytes(file));
            Files.delete(file);
            return text;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
