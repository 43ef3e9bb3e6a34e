package dev.flinkpool.agent.warm;

import static java.util.stream.Collectors.toList;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Iterator;
import java.util.List;
import java.util.UUID;
import org.apache.flink.kubernetes.pool.StateFile;
import org.apache.flink.runtime.state.DirectoryStateHandle;
import org.apache.flink.runtime.state.IncrementalKeyedStateHandle.HandleAndLocalPath;
import org.apache.flink.runtime.state.IncrementalLocalKeyedStateHandle;
import org.apache.flink.runtime.state.IncrementalRemoteKeyedStateHandle;
import org.apache.flink.runtime.state.KeyGroupsStateHandle;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.runtime.state.StreamStateHandle;
import org.apache.flink.runtime.state.filesystem.FileStateHandle;
import org.apache.flink.runtime.state.memory.ByteStreamStateHandle;
import org.apache.flink.util.FileUtils;

/**
 * Lays out one operator's state as Flink's own local recovery would have it. It goes by the handle
 * that the task has been told to restore, so what was fetched ahead can only save time.
 */
final class Staging {
    private final KeyedStateHandle remote;
    private final FileCache cache;
    private final List<HandleAndLocalPath> parts;
    private final List<StreamStateHandle> stored;

    Staging(KeyedStateHandle remote, FileCache cache) {
        this.remote = remote;
        this.cache = cache;
        this.parts = StateFile.partsOf(remote);
        this.stored =
                parts.stream()
                        .filter(StateFile::isStored)
                        .map(HandleAndLocalPath::getHandle)
                        .collect(toList());
    }

    long missingBytes() {
        return cache.missingBytesOf(stored);
    }

    /** Flink may have a faster way to fetch the bulk, such as s5cmd. */
    boolean isWorthFinishing() {
        return missingBytes() <= Math.max(0, flinksBytes() / 2);
    }

    /**
     * About what Flink would read by itself. Of the heap's file, that is only the task's own key
     * groups.
     */
    private long flinksBytes() {
        if (!StateFile.isOfTheHeap(remote)) {
            return remote.getStateSize();
        }
        var heap = (KeyGroupsStateHandle) remote;
        return heap.getOffsetForKeyGroup(heap.getKeyGroupRange().getEndKeyGroup())
                - heap.getOffsetForKeyGroup(heap.getKeyGroupRange().getStartKeyGroup());
    }

    /** Frees the disk for Flink's own download. */
    void abandon() throws IOException {
        cache.drop(stored);
    }

    /** The caller owns the result. If this throws, it leaves nothing. */
    KeyedStateHandle stageIn(Path parent) throws IOException, InterruptedException {
        Iterator<Path> copies = cache.complete(stored).iterator();
        Path target = Files.createDirectories(parent).resolve(UUID.randomUUID().toString());
        try {
            return StateFile.isOfTheHeap(remote)
                    ? stageFile(target, copies)
                    : stageDatabase(target, copies);
        } catch (IOException e) {
            FileUtils.deleteFileOrDirectory(target.toFile());
            throw e;
        }
    }

    private KeyedStateHandle stageFile(Path file, Iterator<Path> copies) throws IOException {
        place(parts.get(0), file, copies);
        return new KeyGroupsStateHandle(
                ((KeyGroupsStateHandle) remote).getGroupRangeOffsets(),
                new FileStateHandle(
                        new org.apache.flink.core.fs.Path(file.toUri()), Files.size(file)));
    }

    private KeyedStateHandle stageDatabase(Path folder, Iterator<Path> copies) throws IOException {
        var database = (IncrementalRemoteKeyedStateHandle) remote;
        Files.createDirectory(folder);
        for (HandleAndLocalPath part : parts) {
            place(part, folder.resolve(part.getLocalPath()), copies);
        }
        return new IncrementalLocalKeyedStateHandle(
                database.getBackendIdentifier(),
                database.getCheckpointId(),
                new DirectoryStateHandle(folder, database.getStateSize()),
                database.getKeyGroupRange(),
                takeMetadata(folder.resolve(StateFile.METADATA)),
                database.getSharedState());
    }

    private static void place(HandleAndLocalPath part, Path file, Iterator<Path> copies)
            throws IOException {
        StreamStateHandle handle = part.getHandle();
        if (!StateFile.isStored(part)) {
            Files.write(file, handle.asBytesIfInMemory().orElseThrow());
            return;
        }
        // A merge opens the folder in place, for writing.
        boolean isConstant =
                StateFile.isTable(part.getLocalPath())
                        || part.getLocalPath().equals(StateFile.HEAP);
        Path placed =
                isConstant
                        ? Files.createLink(file, copies.next())
                        : Files.copy(copies.next(), file);
        if (Files.size(placed) != handle.getStateSize()) {
            throw new IOException("the copy of " + handle + " has the wrong size");
        }
    }

    /** As bytes: discarding local state deletes what its handle points to, even a remote file. */
    private static StreamStateHandle takeMetadata(Path file) throws IOException {
        byte[] bytes = Files.readAllBytes(file);
        Files.delete(file);
        return new ByteStreamStateHandle(file.toString(), bytes);
    }
}
