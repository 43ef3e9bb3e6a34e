package dev.flinkpool.cli.status;

import dev.flinkpool.cli.report.Report;
import dev.flinkpool.cli.report.Table;
import dev.flinkpool.kube.KubeApi;
import java.io.PrintStream;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.KubernetesClientException;

/** Prints a status, and then what changes, until it is interrupted or nobody reads on. */
public final class Watch {
    private static final Duration INTERVAL = Duration.ofMillis(500);

    private Watch() {}

    /**
     * Returns when the thread is interrupted, or the output is closed.
     *
     * @param json writes the whole status at each change. Empty for text
     */
    public static void run(
            Supplier<NamespaceStatus> source,
            Optional<Function<Report, String>> json,
            PrintStream out,
            PrintStream err) {
        NamespaceStatus first = source.get();
        out.print(json.map(writer -> writer.apply(first)).orElseGet(first::text));
        Set<String> known = first.news().keySet();
        String trouble = "";
        while (!out.checkError() && !Thread.currentThread().isInterrupted()) {
            LockSupport.parkNanos(INTERVAL.toNanos());
            try {
                NamespaceStatus latest = source.get();
                Map<String, String> fresh = latest.news();
                Set<String> all = Set.copyOf(fresh.keySet());
                fresh.keySet().removeAll(known);
                if (json.isEmpty()) {
                    fresh.values()
                            .forEach(
                                    line ->
                                            out.println(
                                                    Instant.now().truncatedTo(ChronoUnit.SECONDS)
                                                            + " "
                                                            + line));
                } else if (!all.equals(known)) {
                    out.print(json.get().apply(latest));
                }
                known = all;
                trouble = "";
            } catch (KubernetesClientException e) {
                // The API server may be what is being drained.
                String words = Table.oneLine(KubeApi.describe(e));
                if (!words.equals(trouble)) {
                    err.println(
                            "flink-pool: Kubernetes gave no answer, and is asked again: " + words);
                }
                trouble = words;
            }
        }
    }
}
