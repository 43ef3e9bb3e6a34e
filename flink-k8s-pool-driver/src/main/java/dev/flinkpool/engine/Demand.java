package dev.flinkpool.engine;

import static java.util.stream.Collectors.groupingBy;

import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;

/**
 * Keeps one starting worker for each open request. They are not paired: the first worker to be
 * ready answers the oldest request, and a cancellation costs the least advanced worker.
 */
final class Demand {
    private final Context context;
    private final Map<String, Deque<CompletableFuture<Grant>>> requestsBySpec = new TreeMap<>();

    Demand(Context context) {
        this.context = context;
    }

    CompletableFuture<Grant> request(String spec) {
        CompletableFuture<Grant> request = new CompletableFuture<>();
        requestsBySpec.computeIfAbsent(spec, key -> new ArrayDeque<>()).add(request);
        return request;
    }

    void match() {
        Map<String, List<Worker>> freeBySpec =
                context.roster.select(Demand::isFree).stream()
                        .collect(groupingBy(worker -> worker.spec));
        Set<String> specs = new TreeSet<>(freeBySpec.keySet());
        specs.addAll(requestsBySpec.keySet());
        for (String spec : specs) {
            match(
                    spec,
                    requestsBySpec.getOrDefault(spec, new ArrayDeque<>()),
                    new ArrayList<>(freeBySpec.getOrDefault(spec, List.of())));
        }
        requestsBySpec.values().removeIf(Deque::isEmpty);
    }

    private void match(String spec, Deque<CompletableFuture<Grant>> requests, List<Worker> free) {
        requests.removeIf(CompletableFuture::isDone);
        // The latest cutover's standby has been prepared for the tasks that need a worker now.
        free.sort(
                Comparator.comparing(Worker::progress).thenComparing(Demand::keptUntil).reversed());
        Instant now = context.now();
        int starting = 0;
        for (Worker worker : free) {
            if (worker.isReady() && !requests.isEmpty()) {
                grant(worker, requests.remove());
            } else if (starting < requests.size()) {
                starting++;
            } else if (now.isAfter(keptUntil(worker))) {
                context.roster.remove(worker);
            }
        }
        for (; starting < requests.size(); starting++) {
            context.roster.add(spec, new Role.ForRequest());
        }
    }

    private static boolean isFree(Worker worker) {
        return !worker.isGranted() && !(worker.role() instanceof Role.Standby);
    }

    private static Instant keptUntil(Worker worker) {
        return worker.role() instanceof Role.Spare
                ? ((Role.Spare) worker.role()).until
                : Instant.MIN;
    }

    private static void grant(Worker worker, CompletableFuture<Grant> request) {
        Role before = worker.role();
        // Set first: Flink may release the worker from within the completion.
        worker.become(new Role.Granted());
        worker.reports.clear();
        if (!request.complete(Grant.of(worker.pod(), before instanceof Role.Spare))) {
            worker.become(before);
        }
    }
}
