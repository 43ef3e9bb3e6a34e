package dev.flinkpool.agent.warm;

import static java.util.stream.Collectors.toList;

import java.io.IOException;
import java.nio.file.FileStore;
import java.nio.file.FileVisitResult;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.SimpleFileVisitor;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** How much more may be written before the kubelet would evict this pod, or others on its node. */
final class DiskRoom {
    /** The driver's {@code DiskLimits} has the format. */
    static final String VARIABLE = "FLINK_K8S_POOL_DISK_LIMITS";

    /** A kubelet evicts pods below 15% of the disk that has the images, which is often this one. */
    private static final int FREE_PERCENT = 16;

    /** The rest is for what is written between two looks, and for logs. */
    private static final int USABLE_PERCENT = 85;

    private static final Path OWN_LAYER = Path.of("/");

    private final Path folder;
    private final Path scratch;
    private final List<Limit> limits;

    /**
     * @param folder where the agent writes
     * @param scratch where Flink writes, unless it is told otherwise
     */
    DiskRoom(Path folder, Path scratch, String limits) {
        this.folder = folder;
        this.scratch = scratch;
        this.limits = limits.lines().map(Limit::new).collect(toList());
    }

    /** Empty if so many more bytes fit. */
    Optional<String> lackOf(long bytes) throws IOException {
        FileStore disk = Files.getFileStore(Files.createDirectories(folder));
        if (bytes > disk.getUsableSpace() - disk.getTotalSpace() / 100 * FREE_PERCENT) {
            return Optional.of(
                    String.format(
                            "the disk is too full: %d bytes more would leave less than %d%% of it free",
                            bytes, FREE_PERCENT));
        }
        for (Limit limit : limits) {
            List<Path> counted = new ArrayList<>(limit.folders);
            if (counted.remove(OWN_LAYER)) {
                for (Path own : List.of(folder.getParent(), scratch)) {
                    if (Files.getFileStore(own).equals(Files.getFileStore(OWN_LAYER))) {
                        counted.add(own);
                    }
                }
            }
            if (counted.stream().anyMatch(folder::startsWith)
                    && bytes + sizeOf(counted) > limit.bytes / 100 * USABLE_PERCENT) {
                return Optional.of(
                        String.format(
                                "the disk is too full: %d bytes more would pass %d%% of the pod's limit of %d",
                                bytes, USABLE_PERCENT, limit.bytes));
            }
        }
        return Optional.empty();
    }

    /** As the kubelet counts: a file with several links once. */
    private static long sizeOf(List<Path> folders) throws IOException {
        Map<Object, Long> sizes = new HashMap<>();
        for (Path top : folders) {
            Files.walkFileTree(
                    top,
                    new SimpleFileVisitor<>() {
                        @Override
                        public FileVisitResult visitFile(Path file, BasicFileAttributes facts) {
                            sizes.put(facts.fileKey(), facts.size());
                            return FileVisitResult.CONTINUE;
                        }

                        /** RocksDB deletes files at any moment. */
                        @Override
                        public FileVisitResult visitFileFailed(Path file, IOException gone) {
                            return FileVisitResult.CONTINUE;
                        }
                    });
        }
        return sizes.values().stream().mapToLong(Long::longValue).sum();
    }

    private static final class Limit {
        final long bytes;
        final List<Path> folders;

        Limit(String line) {
            List<String> fields = List.of(line.split(":", -1));
            bytes = Long.parseLong(fields.get(0));
            folders = fields.stream().skip(1).map(OWN_LAYER::resolve).collect(toList());
        }
    }
}
