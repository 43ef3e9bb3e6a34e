package dev.flinkpool.agent.warm;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Stream;
import org.apache.flink.runtime.checkpoint.OperatorSubtaskState;
import org.apache.flink.runtime.checkpoint.TaskStateSnapshot;
import org.apache.flink.runtime.execution.ExecutionState;
import org.apache.flink.runtime.jobgraph.OperatorID;
import org.apache.flink.runtime.state.IncrementalKeyedStateHandle.HandleAndLocalPath;
import org.apache.flink.runtime.state.IncrementalLocalKeyedStateHandle;
import org.apache.flink.runtime.state.IncrementalRemoteKeyedStateHandle;
import org.apache.flink.runtime.state.KeyGroupRange;
import org.apache.flink.runtime.state.StreamStateHandle;
import org.apache.flink.runtime.state.filesystem.FileStateHandle;
import org.apache.flink.runtime.state.memory.ByteStreamStateHandle;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** From files in checkpoint storage, through the cache, to what a task is given. */
class StagingTest {
    private static final OperatorID OPERATOR = new OperatorID();
    private static final KeyGroupRange KEY_GROUPS = KeyGroupRange.of(0, 63);
    private static final String LARGE = "a".repeat(1000);

    @TempDir private Path storage;
    @TempDir private Path disk;
    private FileCache cache;
    private JobRestores job;
    private long promised;
    private StreamStateHandle large;
    private StreamStateHandle metadata;

    @BeforeEach
    void fetchTheLargeFile() throws IOException {
        cache =
                new FileCache(
                        disk.resolve("cache"),
                        Runnable::run,
                        new Throttle(),
                        new DiskRoom(disk, disk, ""),
                        () -> promised);
        job = new JobRestores(disk.resolve("stage"));
        job.restoreFrom(cache);
        large = stored(LARGE);
        metadata = stored("metadata");
        cache.want(List.of(large));
    }

    @Test
    void aCheckpointThatLandsAfterTheFetchCostsOnlyItsNewFiles() throws IOException {
        Path folder = folderOf(restore(KEY_GROUPS, large, stored("new")));

        assertThat(filesIn(folder))
                .map(file -> file.getFileName().toString())
                .containsExactlyInAnyOrder("0.sst", "1.sst", "CURRENT");
        assertThat(folder.resolve("0.sst")).hasContent(LARGE);
        assertThat(folder.resolve("1.sst")).hasContent("new");
        assertThat(folder.resolve("CURRENT")).hasContent("inline");
        assertThat(job.tally().downloadedBytes).isEqualTo("new".length() + "metadata".length());
        assertThat(cache.progress(true).readBytes)
                .isEqualTo(LARGE.length() + job.tally().downloadedBytes);
    }

    @Test
    void aFileOfTheSameNameAndSizeInAnotherCheckpointIsNotTakenForTheFetchedOne()
            throws IOException {
        StreamStateHandle filler = stored("f".repeat(5000));
        cache.want(List.of(large, filler));

        Path folder = folderOf(restore(KEY_GROUPS, stored("b".repeat(1000)), filler));

        assertThat(folder.resolve("0.sst")).hasContent("b".repeat(1000));
    }

    @Test
    void aFetchedFileThatWasCutShortIsFetchedAgain() throws IOException {
        StreamStateHandle filler = stored("f".repeat(5000));
        Path copy = filesIn(disk).get(0);
        cache.want(List.of(large, filler));
        Files.writeString(copy, "a");

        assertThat(folderOf(restore(KEY_GROUPS, large, filler)).resolve("0.sst")).hasContent(LARGE);
    }

    @Test
    void discardingTheStagedStateDeletesNothingInStorage() throws Exception {
        List<Path> before = filesIn(storage);
        TaskStateSnapshot staged = restore(KEY_GROUPS, large);

        cache.clear();
        assertThat(folderOf(staged).resolve("0.sst")).hasContent(LARGE);
        staged.discardState();

        assertThat(filesIn(storage)).isEqualTo(before);
        assertThat(filesIn(disk)).isEmpty();
    }

    @Test
    void afterARescaleFlinkDownloads() throws IOException {
        assertLeftToFlink(restore(KeyGroupRange.of(0, 42), large), "rescaled");
    }

    @Test
    void flinkDownloadsWhatIsMostlyMissing() throws IOException {
        assertLeftToFlink(restore(KEY_GROUPS, large, stored("b".repeat(5000))), "less than half");
    }

    @Test
    void aFileThatStorageCutsShortIsNeverStaged() throws IOException {
        StreamStateHandle promisesMore =
                new FileStateHandle(((FileStateHandle) stored("abc")).getFilePath(), 10);

        assertLeftToFlink(
                restore(KEY_GROUPS, large, promisesMore), "has 3 bytes, and should have 10");
    }

    @Test
    void aSubsumedFileIsReportedAndDroppedWithItsCheckpoint() throws Exception {
        StreamStateHandle subsumed = stored("gone");
        subsumed.discardState();

        cache.want(List.of(large, subsumed));
        assertThat(cache.progress(true).failure).contains("FileNotFoundException");
        cache.want(List.of(stored("compacted")));

        assertThat(cache.progress(true).failure).isEmpty();
        assertThat(cache.progress(true).missingBytes).isZero();
        assertThat(filesIn(disk))
                .singleElement()
                .satisfies(file -> assertThat(file).hasContent("compacted"));
    }

    @Test
    void itFetchesNothingThatWouldFillTheDisk() throws IOException {
        var huge =
                new FileStateHandle(
                        ((FileStateHandle) stored("x")).getFilePath(),
                        disk.toFile().getUsableSpace());

        cache.want(List.of(large, huge));

        assertThat(cache.progress(true).failure).contains("the disk is too full");
        assertThat(cache.progress(true).readBytes).isEqualTo(LARGE.length());
    }

    @Test
    void whatOtherJobsHaveYetToFetchCountsAgainstTheDisk() throws IOException {
        promised = disk.toFile().getTotalSpace();

        cache.want(List.of(large, stored("small")));

        assertThat(cache.progress(true).failure).contains("the disk is too full");
    }

    private void assertLeftToFlink(TaskStateSnapshot staged, String why) throws IOException {
        assertThat(staged).isNull();
        assertThat(job.tally().fallback).contains(why);
        assertThat(job.tally().localBytes).isZero();
        assertThat(filesIn(disk)).isEmpty();
    }

    private TaskStateSnapshot restore(KeyGroupRange owned, StreamStateHandle... files) {
        List<HandleAndLocalPath> shared = new ArrayList<>();
        for (StreamStateHandle file : files) {
            shared.add(HandleAndLocalPath.of(file, shared.size() + ".sst"));
        }
        var inline =
                HandleAndLocalPath.of(
                        new ByteStreamStateHandle("id", "inline".getBytes()), "CURRENT");
        var remote =
                new IncrementalRemoteKeyedStateHandle(
                        UUID.randomUUID(), KEY_GROUPS, 7, shared, List.of(inline), metadata);
        var state = OperatorSubtaskState.builder().setManagedKeyedState(remote).build();
        return job.stage(
                new Restore(
                        7,
                        new TaskStateSnapshot(Map.of(OPERATOR, state)),
                        owned,
                        () -> ExecutionState.INITIALIZING));
    }

    private StreamStateHandle stored(String content) throws IOException {
        Path file = Files.writeString(storage.resolve(UUID.randomUUID().toString()), content);
        return new FileStateHandle(
                new org.apache.flink.core.fs.Path(file.toUri()), content.length());
    }

    private static Path folderOf(TaskStateSnapshot staged) {
        var local =
                staged.getSubtaskStateByOperatorID(OPERATOR)
                        .getManagedKeyedState()
                        .iterator()
                        .next();
        return ((IncrementalLocalKeyedStateHandle) local).getDirectoryStateHandle().getDirectory();
    }

    private static List<Path> filesIn(Path folder) throws IOException {
        try (Stream<Path> all = Files.walk(folder)) {
            return all.filter(Files::isRegularFile).sorted().toList();
        }
    }
}
