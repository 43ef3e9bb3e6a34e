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
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.flink.core.fs.FSDataInputStream;
import org.apache.flink.kubernetes.pool.StateFile;
import org.apache.flink.runtime.checkpoint.OperatorSubtaskState;
import org.apache.flink.runtime.checkpoint.StateObjectCollection;
import org.apache.flink.runtime.checkpoint.TaskStateSnapshot;
import org.apache.flink.runtime.execution.ExecutionState;
import org.apache.flink.runtime.jobgraph.OperatorID;
import org.apache.flink.runtime.state.DirectoryStateHandle;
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
        Path folder = folderOf(restore(large, stored("new")));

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

        Path folder = folderOf(restore(stored("b".repeat(1000)), filler));

        assertThat(folder.resolve("0.sst")).hasContent("b".repeat(1000));
    }

    @Test
    void aFetchedFileThatWasCutShortIsFetchedAgain() throws IOException {
        StreamStateHandle filler = stored("f".repeat(5000));
        Path copy = filesIn(disk).get(0);
        want(large, filler);
        Files.writeString(copy, "a");

        assertThat(folderOf(restore(large, filler)).resolve("0.sst")).hasContent(LARGE);
    }

    @Test
    void discardingTheStagedStateDeletesNothingInStorage() throws Exception {
        List<Path> before = filesIn(storage);
        TaskStateSnapshot staged = restore(large);

        cache.clear();
        assertThat(folderOf(staged).resolve("0.sst")).hasContent(LARGE);
        staged.discardState();

        assertThat(filesIn(storage)).isEqualTo(before);
        assertThat(filesIn(disk)).isEmpty();
    }

    @Test
    void eachDatabaseOfAMergeIsStagedUnderItsOwnKeyGroupsAndSharesOnlyItsTables()
            throws IOException {
        StreamStateHandle other = stored("b".repeat(1000));
        StreamStateHandle manifest = stored("manifest");
        want(large, other, manifest, metadata);
        var upper = KeyGroupRange.of(64, 127);
        KeyedStateHandle[] both = {
            database(KEY_GROUPS, large),
            new IncrementalRemoteKeyedStateHandle(
                    UUID.randomUUID(),
                    upper,
                    7,
                    List.of(HandleAndLocalPath.of(other, "0.sst")),
                    List.of(HandleAndLocalPath.of(manifest, "MANIFEST")),
                    metadata)
        };

        Map<KeyGroupRange, Path> first = foldersOf(stage(both));
        Files.writeString(first.get(upper).resolve("MANIFEST"), "MANIFEST");
        Map<KeyGroupRange, Path> second = foldersOf(stage(both));

        assertThat(second.get(KEY_GROUPS).resolve("0.sst")).hasContent(LARGE);
        assertThat(second.get(upper).resolve("0.sst")).hasContent("b".repeat(1000));
        assertThat(second.get(upper).resolve("MANIFEST")).hasContent("manifest");
        assertThat(job.tally().downloadedBytes).isZero();
    }

    @ParameterizedTest
    @CsvSource({"7, 0, 1000, true", "6, 0, 1000, false", "7, 1, 1000, false", "7, 0, 999, false"})
    void aKeptFileIsLinkedOnlyIfItIsOfThatCheckpointAndThoseKeyGroups(
            long checkpoint, int firstKeyGroup, int size, boolean linked) throws Exception {
        Path kept = Files.createDirectory(disk.resolve("kept"));
        Files.writeString(kept.resolve("0.sst"), "k".repeat(size));
        var local =
                new IncrementalLocalKeyedStateHandle(
                        UUID.randomUUID(),
                        checkpoint,
                        new DirectoryStateHandle(kept, size),
                        KeyGroupRange.of(firstKeyGroup, 63),
                        metadata,
                        List.of());
        job.keptFiles.add(checkpoint, snapshotOf(local));
        StreamStateHandle file = stored("s".repeat(1000));

        cache.want(
                List.of(
                        new StateFile(
                                file, "", StateFile.originOf(7, OPERATOR, KEY_GROUPS, "0.sst"))),
                job.keptFiles);

        assertThat(cache.complete(List.of(file)).get(0))
                .hasContent((linked ? "k" : "s").repeat(1000));
    }

    @Test
    void flinkDownloadsWhatIsMostlyMissing() throws IOException {
        assertLeftToFlink(restore(large, stored("b".repeat(5000))), "less than half");
    }

    @Test
    void aFileThatStorageCutsShortIsNeverStaged() throws IOException {
        StreamStateHandle promisesMore =
                new FileStateHandle(((FileStateHandle) stored("abc")).getFilePath(), 10);

        assertLeftToFlink(restore(large, promisesMore), "has 3 bytes, and should have 10");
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
        cache.want(List.of(new StateFile(earlier, "run/0.sst")), job.keptFiles);
        long read = cache.progress(true).readBytes;

        cache.want(List.of(new StateFile(later, "run/0.sst")), job.keptFiles);

        assertThat(cache.progress(true).readBytes).isEqualTo(read);
        assertThat(cache.missingBytesOf(List.of(earlier))).isEqualTo(3000);
        assertThat(folderOf(restore(later)).resolve("0.sst")).hasContent("s".repeat(3000));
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
        cache.want(List.of(new StateFile(stored("o".repeat(3000)), first)), job.keptFiles);

        cache.want(List.of(new StateFile(later, second)), job.keptFiles);

        assertThat(folderOf(restore(later)).resolve("0.sst")).hasContent("n".repeat(size));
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
        cache.want(List.of(new StateFile(subsumed, "run/0.sst")), job.keptFiles);
        cache.want(List.of(new StateFile(large, "run/0.sst")), job.keptFiles);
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

        TaskStateSnapshot staged = stage(new KeyGroupsStateHandle(offsets, file));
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
                                new KeyGroupsSavepointStateHandle(
                                        new KeyGroupRangeOffsets(KEY_GROUPS), large)))
                .isNull();
        assertThat(job.tally().downloadedBytes).isEqualTo(LARGE.length());
    }

    private void want(StreamStateHandle... files) throws IOException {
        cache.want(Stream.of(files).map(file -> new StateFile(file, "")).toList(), job.keptFiles);
    }

    private void assertLeftToFlink(TaskStateSnapshot staged, String why) throws IOException {
        assertThat(staged).isNull();
        assertThat(job.tally().fallback).contains(why);
        assertThat(job.tally().localBytes).isZero();
        assertThat(filesIn(disk)).isEmpty();
    }

    private TaskStateSnapshot restore(StreamStateHandle... files) {
        return stage(database(KEY_GROUPS, files));
    }

    private KeyedStateHandle database(KeyGroupRange keyGroups, StreamStateHandle... files) {
        List<HandleAndLocalPath> shared = new ArrayList<>();
        for (StreamStateHandle file : files) {
            shared.add(HandleAndLocalPath.of(file, shared.size() + ".sst"));
        }
        var inline =
                HandleAndLocalPath.of(
                        new ByteStreamStateHandle("id", "inline".getBytes()), "CURRENT");
        return new IncrementalRemoteKeyedStateHandle(
                UUID.randomUUID(), keyGroups, 7, shared, List.of(inline), metadata);
    }

    /** Null if all is left to Flink. */
    private TaskStateSnapshot stage(KeyedStateHandle... remotes) {
        List<KeyedStateHandle> toDiscard = new ArrayList<>();
        TaskStateSnapshot found =
                job.find(
                        new Restore(7, snapshotOf(remotes), () -> ExecutionState.INITIALIZING),
                        null,
                        toDiscard::add);
        assertThat(toDiscard).hasSize(found.hasState() ? remotes.length : 0);
        return found.hasState() ? found : null;
    }

    private static TaskStateSnapshot snapshotOf(KeyedStateHandle... handles) {
        return new TaskStateSnapshot(
                Map.of(
                        OPERATOR,
                        OperatorSubtaskState.builder()
                                .setManagedKeyedState(new StateObjectCollection<>(List.of(handles)))
                                .build()));
    }

    private static Map<KeyGroupRange, Path> foldersOf(TaskStateSnapshot staged) {
        return staged.getSubtaskStateByOperatorID(OPERATOR).getManagedKeyedState().stream()
                .collect(
                        Collectors.toMap(
                                KeyedStateHandle::getKeyGroupRange,
                                handle ->
                                        ((IncrementalLocalKeyedStateHandle) handle)
                                                .getDirectoryStateHandle()
                                                .getDirectory()));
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
