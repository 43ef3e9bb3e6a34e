package dev.flinkpool.cli.input;

import static java.util.stream.Collectors.toList;

import java.util.Collection;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Function;

/** Makes calls that mostly wait at the same time. */
public final class SideBySide {
    private static final int THREADS = 8;

    private SideBySide() {}

    /**
     * The results are in the order of the inputs. It throws what the first call to fail has thrown.
     */
    public static <T, R> List<R> map(Collection<T> inputs, Function<T, R> call) {
        ExecutorService threads = Executors.newFixedThreadPool(THREADS);
        try {
            return inputs.stream()
                    .map(input -> CompletableFuture.supplyAsync(() -> call.apply(input), threads))
                    .collect(toList())
                    .stream()
                    .map(CompletableFuture::join)
                    .collect(toList());
        } catch (CompletionException e) {
            throw e.getCause() instanceof RuntimeException ? (RuntimeException) e.getCause() : e;
        } finally {
            threads.shutdownNow();
        }
    }
}
