package dev.flinkpool.agent.warm;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Stream;
import org.apache.flink.core.fs.FSDataInputStream;
import org.apache.flink.kubernetes.pool.StateFile;
import org.apache.flink.runtime.checkpoint.OperatorSubtaskState;
import org.apache.flink.runtime.checkpoint.TaskStateSnapshot;
import org.apache.flink.runtime.execution.ExecutionState;
import org.apache.flink.runtime.jobgraph.OperatorID;
import org.apache.flink.runtime.state.IncrementalKeyedStateHandle.HandleAndLocalPath;
import org.apache.flink.runtime.state.IncrementalLocalKeyedStateHandle;
import org.apache.flink.runtime.state.IncrementalRemoteKeyedStateHandle;
import org.apache.flink.runtime.state.KeyGroupRange;
import org.apache.flink.runtime.state.KeyGroupRangeOffsets;
import org.apache.flink.runtime.state.KeyGroupsSavepointStateHandle;
import org.apache.flink.runtime.state.KeyGroupsStateHandle;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.runtime.state.StreamStateHandle;
import org.apache.flink.runtime.state.filesystem.FileStateHandle;
import org.apache.flink.runtime.state.memory.ByteStreamStateHandle;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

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
        want(large);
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
        want(large, filler);

        Path folder = folderOf(restore(KEY_GROUPS, stored("b".repeat(1000)), filler));

        assertThat(folder.resolve("0.sst")).hasContent("b".repeat(1000));
    }

    @Test
    void aFetchedFileThatWasCutShortIsFetchedAgain() throws IOException {
        StreamStateHandle filler = stored("f".repeat(5000));
        Path copy = filesIn(disk).get(0);
        want(large, filler);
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

        want(large, subsumed);
        assertThat(cache.progress(true).failure).contains("FileNotFoundException");
        want(stored("compacted"));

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

        want(large, huge);

        assertThat(cache.progress(true).failure).contains("the disk is too full");
        assertThat(cache.progress(true).readBytes).isEqualTo(LARGE.length());
    }

    @Test
    void whatOtherJobsHaveYetToFetchCountsAgainstTheDisk() throws IOException {
        promised = disk.toFile().getTotalSpace();

        want(large, stored("small"));

        assertThat(cache.progress(true).failure).contains("the disk is too full");
    }

    @Test
    void aFullCheckpointsFileIsFetchedOnceAndFoundByItsLatestHandle() throws IOException {
        StreamStateHandle earlier = stored("s".repeat(3000));
        StreamStateHandle later = stored("s".repeat(3000));
        cache.want(List.of(new StateFile(earlier, "run/0.sst")));
        long read = cache.progress(true).readBytes;

        cache.want(List.of(new StateFile(later, "run/0.sst")));

        assertThat(cache.progress(true).readBytes).isEqualTo(read);
        assertThat(cache.missingBytesOf(List.of(earlier))).isEqualTo(3000);
        assertThat(folderOf(restore(KEY_GROUPS, later)).resolve("0.sst"))
                .hasContent("s".repeat(3000));
        assertThat(job.tally().downloadedBytes).isEqualTo("metadata".length());
    }

    @ParameterizedTest
    @CsvSource({
        "run/0.sst, other-run/0.sst, 3000",
        "'', '', 3000",
        "run/0.sst, '', 3000",
        "run/0.sst, run/0.sst, 3001"
    })
    void aFileThatMayHaveOtherContentIsFetchedAgain(String first, String second, int size)
            throws IOException {
        StreamStateHandle later = stored("n".repeat(size));
        cache.want(List.of(new StateFile(stored("o".repeat(3000)), first)));

        cache.want(List.of(new StateFile(later, second)));

        assertThat(folderOf(restore(KEY_GROUPS, later)).resolve("0.sst"))
                .hasContent("n".repeat(size));
    }

    @Test
    void aFileThatWaitsItsTurnIsReadFromTheLatestCheckpoint() throws Exception {
        List<Runnable> queue = new ArrayList<>();
        cache =
                new FileCache(
                        disk.resolve("slow"),
                        queue::add,
                        new Throttle(),
                        new DiskRoom(disk, disk, ""),
                        () -> 0);
        StreamStateHandle subsumed = stored(LARGE);
        cache.want(List.of(new StateFile(subsumed, "run/0.sst")));
        cache.want(List.of(new StateFile(large, "run/0.sst")));
        subsumed.discardState();

        queue.forEach(Runnable::run);

        assertThat(cache.complete(List.of(large)).get(0)).hasContent(LARGE);
    }

    @Test
    void aLargeFileIsPutTogetherFromItsRanges() throws Exception {
        Path file = storage.resolve("large");
        long size = 2L * Download.RANGE_BYTES + 5;
        try (var out = new RandomAccessFile(file.toFile(), "rw")) {
            for (long at : List.of(0L, Download.RANGE_BYTES - 4L, size - 8)) {
                out.seek(at);
                out.writeLong(~at);
            }
        }

        List<Path> copies =
                cache.complete(
                        List.of(
                                new FileStateHandle(
                                        new org.apache.flink.core.fs.Path(file.toUri()), size)));

        assertThat(Files.mismatch(file, copies.get(0))).isEqualTo(-1);
    }

    @Test
    void theHeapsFileIsStagedWithItsOffsetsAndDiscardedWithoutTouchingStorage() throws Exception {
        StreamStateHandle file = stored("0123456789".repeat(10_000));
        var offsets = new KeyGroupRangeOffsets(KEY_GROUPS);
        offsets.setKeyGroupOffset(5, 70_003);
        want(file);
        List<Path> before = filesIn(storage);

        TaskStateSnapshot staged = stage(KEY_GROUPS, new KeyGroupsStateHandle(offsets, file));
        cache.clear();

        var local = (KeyGroupsStateHandle) handleOf(BufferedKeyGroups.viewOf(staged));
        try (FSDataInputStream in = local.openInputStream()) {
            assertThat(in.readNBytes(2)).asString().isEqualTo("01");
            in.seek(local.getOffsetForKeyGroup(5));
            assertThat(in.read()).isEqualTo('3');
            assertThat(in.getPos()).isEqualTo(70_004);
            in.seek(8);
            assertThat(in.readNBytes(3)).asString().isEqualTo("890");
        }
        assertThat(job.tally().downloadedBytes).isZero();
        staged.discardState();
        assertThat(filesIn(storage)).isEqualTo(before);
        assertThat(filesIn(disk)).isEmpty();
    }

    @Test
    void aCanonicalSavepointIsNotTakenForTheHeapsFormat() {
        assertThat(
                        stage(
                                KEY_GROUPS,
                                new KeyGroupsSavepointStateHandle(
                                        new KeyGroupRangeOffsets(KEY_GROUPS), large)))
                .isNull();
        assertThat(job.tally().downloadedBytes).isEqualTo(LARGE.length());
    }

    private void want(StreamStateHandle... files) throws IOException {
        cache.want(Stream.of(files).map(file -> new StateFile(file, "")).toList());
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
        return stage(owned, remote);
    }

    private TaskStateSnapshot stage(KeyGroupRange owned, KeyedStateHandle remote) {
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

    private static KeyedStateHandle handleOf(TaskStateSnapshot staged) {
        return staged.getSubtaskStateByOperatorID(OPERATOR)
                .getManagedKeyedState()
                .iterator()
                .next();
    }

    private static Path folderOf(TaskStateSnapshot staged) {
        return ((IncrementalLocalKeyedStateHandle) handleOf(staged))
                .getDirectoryStateHandle()
                .getDirectory();
    }

    private static List<Path> filesIn(Path folder) throws IOException {
        try (Stream<Path> all = Files.walk(folder)) {
            return all.filter(Files::isRegularFile).sorted().toList();
        }
    }
}
