package dev.flinkpool.agent.warm;

import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.flink.kubernetes.pool.StateFile;
import org.apache.flink.runtime.checkpoint.OperatorSubtaskState;
import org.apache.flink.runtime.checkpoint.TaskStateSnapshot;
import org.apache.flink.runtime.jobgraph.OperatorID;
import org.apache.flink.runtime.state.IncrementalLocalKeyedStateHandle;
import org.apache.flink.runtime.state.KeyGroupsStateHandle;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.runtime.state.StreamStateHandle;
import org.apache.flink.runtime.state.filesystem.FileStateHandle;
import org.apache.flink.util.FileUtils;

/**
 * The files of the checkpoints that one job's tasks have kept on this TaskManager. After a rescale,
 * other tasks may need them.
 */
final class KeptFiles {
    private final Map<Long, Map<String, Path>> byCheckpoint = new ConcurrentHashMap<>();

    void add(long checkpoint, TaskStateSnapshot kept) throws IOException {
        Map<String, Path> files =
                byCheckpoint.computeIfAbsent(checkpoint, first -> new ConcurrentHashMap<>());
        for (Map.Entry<OperatorID, OperatorSubtaskState> operator :
                kept.getSubtaskStateMappings()) {
            for (KeyedStateHandle state : operator.getValue().getManagedKeyedState()) {
                filesOf(state)
                        .forEach(
                                (name, file) ->
                                        files.put(
                                                StateFile.originOf(
                                                        checkpoint,
                                                        operator.getKey(),
                                                        state.getKeyGroupRange(),
                                                        name),
                                                file));
            }
        }
    }

    void forgetBefore(long checkpoint) {
        byCheckpoint.keySet().removeIf(earlier -> earlier < checkpoint);
    }

    /** The file may have been deleted since. */
    Optional<Path> find(StateFile wanted) {
        return Optional.ofNullable(wanted.origin)
                .flatMap(
                        origin ->
                                byCheckpoint.values().stream()
                                        .map(files -> files.get(origin))
                                        .filter(Objects::nonNull)
                                        .findAny());
    }

    private static Map<String, Path> filesOf(KeyedStateHandle state) throws IOException {
        Map<String, Path> files = new HashMap<>();
        if (state instanceof IncrementalLocalKeyedStateHandle) {
            for (Path file :
                    FileUtils.listDirectory(
                            ((IncrementalLocalKeyedStateHandle) state)
                                    .getDirectoryStateHandle()
                                    .getDirectory())) {
                files.put(file.getFileName().toString(), file);
            }
        } else if (StateFile.isOfTheHeap(state)) {
            StreamStateHandle file = ((KeyGroupsStateHandle) state).getDelegateStateHandle();
            if (file instanceof FileStateHandle) {
                files.put(
                        StateFile.HEAP, Path.of(((FileStateHandle) file).getFilePath().getPath()));
            }
        }
        return files;
    }
}
