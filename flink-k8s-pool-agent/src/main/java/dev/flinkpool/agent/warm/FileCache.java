package dev.flinkpool.agent.warm;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongSupplier;
import org.apache.flink.kubernetes.pool.StandbyProgress;
import org.apache.flink.runtime.state.StreamStateHandle;
import org.apache.flink.util.FileUtils;

/**
 * One job's checkpoint files on the local disk. A file is known by its handle, never by its name in
 * RocksDB, which a restored database may give to other content.
 */
final class FileCache {
    private static final Duration STALL = Duration.ofSeconds(20);

    private final Path folder;
    private final Executor threads;
    private final Throttle throttle;
    private final DiskRoom room;
    private final LongSupplier promised;
    private final Map<String, Download> downloads = new HashMap<>();
    private final AtomicLong readBytes = new AtomicLong();
    private String refusal = "";
    private volatile boolean restoring;

    /**
     * @param promised how much all jobs' caches have yet to write to this disk
     */
    FileCache(
            Path folder,
            Executor threads,
            Throttle throttle,
            DiskRoom room,
            LongSupplier promised) {
        this.room = room;
        this.promised = promised;
        this.folder = folder;
        this.threads = threads;
        this.throttle = throttle;
    }

    /** Fetches what it lacks of these files, and drops all others. */
    synchronized void want(List<StreamStateHandle> files) throws IOException {
        if (restoring) {
            return;
        }
        Map<String, StreamStateHandle> wanted = new LinkedHashMap<>();
        files.forEach(file -> wanted.put(keyOf(file), file));
        for (Map.Entry<String, Download> held : Map.copyOf(downloads).entrySet()) {
            if (!wanted.containsKey(held.getKey()) || held.getValue().isSpoilt()) {
                drop(held.getKey());
            }
        }
        Files.createDirectories(folder);
        long more = missingBytesOf(files) - missingBytes() + promised.getAsLong();
        refusal = files.isEmpty() || more == 0 ? "" : room.lackOf(more).orElse("");
        if (refusal.isEmpty()) {
            files.forEach(this::downloadOf);
        }
    }

    /** Completes when no download is under way, however they went. */
    synchronized CompletableFuture<?> settled() {
        return CompletableFuture.allOf(
                downloads.values().stream()
                        .map(download -> download.ended().handle((done, failure) -> true))
                        .toArray(CompletableFuture<?>[]::new));
    }

    synchronized StandbyProgress progress(boolean warm) {
        Collection<Download> all = downloads.values();
        return new StandbyProgress(
                warm,
                all.stream().mapToLong(Download::size).sum(),
                missingBytes(),
                readBytes.get(),
                all.stream()
                        .map(Download::failure)
                        .filter(failure -> !failure.isEmpty())
                        .findFirst()
                        .orElse(refusal));
    }

    synchronized long missingBytes() {
        return downloads.values().stream().mapToLong(Download::missingBytes).sum();
    }

    synchronized long missingBytesOf(Collection<StreamStateHandle> files) {
        long missing = 0;
        for (StreamStateHandle file : files) {
            Download held = downloads.get(keyOf(file));
            missing += held == null || held.isSpoilt() ? file.getStateSize() : held.missingBytes();
        }
        return missing;
    }

    /** Returns their local copies, in order. A task waits for this, so the throttle is lifted. */
    List<Path> complete(List<StreamStateHandle> files) throws IOException, InterruptedException {
        List<Path> copies = new ArrayList<>();
        for (Download download : require(files)) {
            download.await(readBytes::get, STALL);
            copies.add(download.file);
        }
        return copies;
    }

    synchronized void drop(Collection<StreamStateHandle> files) throws IOException {
        for (StreamStateHandle file : files) {
            drop(keyOf(file));
        }
    }

    /** Drops everything, and says why in its progress. */
    synchronized void giveWay(String why) throws IOException {
        for (String key : List.copyOf(downloads.keySet())) {
            drop(key);
            refusal = why;
        }
    }

    synchronized void clear() throws IOException {
        giveWay("");
        FileUtils.deleteDirectory(folder.toFile());
    }

    private synchronized List<Download> require(List<StreamStateHandle> files) throws IOException {
        restoring = true;
        List<Download> required = new ArrayList<>();
        for (StreamStateHandle file : files) {
            if (downloadOf(file).isSpoilt()) {
                drop(keyOf(file));
            }
            required.add(downloadOf(file));
        }
        return required;
    }

    private Download downloadOf(StreamStateHandle file) {
        return downloads.computeIfAbsent(
                keyOf(file),
                key -> {
                    Download download =
                            new Download(file, folder.resolve(UUID.randomUUID().toString()));
                    threads.execute(() -> download.run(this::afterRead));
                    return download;
                });
    }

    private void afterRead(int bytes) throws InterruptedException {
        readBytes.addAndGet(bytes);
        if (!restoring) {
            throttle.await(bytes);
        }
    }

    private void drop(String key) throws IOException {
        Download download = downloads.remove(key);
        if (download != null) {
            download.discard();
        }
    }

    private static String keyOf(StreamStateHandle file) {
        return file.getStreamStateHandleID().getKeyString() + " " + file.getStateSize();
    }
}
