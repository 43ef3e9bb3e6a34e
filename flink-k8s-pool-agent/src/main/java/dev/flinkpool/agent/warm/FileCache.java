package dev.flinkpool.agent.warm;

import static java.util.stream.Collectors.toList;
import static java.util.stream.Collectors.toSet;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongSupplier;
import org.apache.flink.kubernetes.pool.StandbyProgress;
import org.apache.flink.kubernetes.pool.StateFile;
import org.apache.flink.runtime.state.StreamStateHandle;
import org.apache.flink.util.FileUtils;

/**
 * One job's checkpoint files on the local disk. A restore finds a file by its handle, never by its
 * name in RocksDB, which a restored database may give to other content.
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
    synchronized void want(List<StateFile> stored, KeptFiles kept) throws IOException {
        if (restoring) {
            return;
        }
        relabel(stored);
        List<StreamStateHandle> files = stored.stream().map(file -> file.handle).collect(toList());
        Set<String> wanted = files.stream().map(FileCache::keyOf).collect(toSet());
        for (Map.Entry<String, Download> held : Map.copyOf(downloads).entrySet()) {
            if (!wanted.contains(held.getKey()) || held.getValue().isSpoilt()) {
                drop(held.getKey());
            }
        }
        Files.createDirectories(folder);
        stored.forEach(file -> kept.find(file).ifPresent(copy -> link(file, copy)));
        long more = missingBytesOf(files) - missingBytes() + promised.getAsLong();
        refusal = files.isEmpty() || more == 0 ? "" : room.lackOf(more).orElse("");
        if (refusal.isEmpty()) {
            stored.forEach(this::downloadOf);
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
        for (StreamStateHandle handle : files) {
            StateFile file = new StateFile(handle, "");
            if (downloadOf(file).isSpoilt()) {
                drop(keyOf(handle));
            }
            required.add(downloadOf(file));
        }
        return required;
    }

    /** A full checkpoint stores each SST file again, under a new handle. */
    private void relabel(List<StateFile> files) {
        Map<String, String> keysByIdentity = new HashMap<>();
        downloads.forEach(
                (key, held) -> keysByIdentity.put(held.identity + " " + held.size(), key));
        for (StateFile file : files) {
            String earlier =
                    keysByIdentity.remove(file.identity + " " + file.handle.getStateSize());
            if (earlier != null
                    && !file.identity.isEmpty()
                    && !downloads.containsKey(keyOf(file.handle))) {
                Download same = Objects.requireNonNull(downloads.remove(earlier));
                same.readFrom(file.handle);
                downloads.put(keyOf(file.handle), same);
            }
        }
    }

    private void link(StateFile file, Path copy) {
        Download linked = new Download(file, folder.resolve(UUID.randomUUID().toString()));
        if (!downloads.containsKey(keyOf(file.handle)) && linked.link(copy)) {
            downloads.put(keyOf(file.handle), linked);
        }
    }

    private Download downloadOf(StateFile file) {
        return downloads.computeIfAbsent(
                keyOf(file.handle),
                key -> {
                    Download download =
                            new Download(file, folder.resolve(UUID.randomUUID().toString()));
                    download.start(threads, this::afterRead);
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
