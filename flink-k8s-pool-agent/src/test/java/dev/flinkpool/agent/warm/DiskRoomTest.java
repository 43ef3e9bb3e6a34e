package dev.flinkpool.agent.warm;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DiskRoomTest {
    @TempDir Path volume;

    @Test
    void allFilesOfAVolumeCountAgainstItsLimitAndLinksCountOnce() throws IOException {
        DiskRoom room = new DiskRoom(volume.resolve("agent"), volume, "1000:" + volume);
        Path file = Files.write(volume.resolve("000001.sst"), new byte[600]);
        Files.createLink(volume.resolve("link"), file);

        assertThat(room.lackOf(250)).isEmpty();
        assertThat(room.lackOf(251)).get().asString().contains("the pod's limit of 1000");
    }

    @Test
    void theLimitOfAnotherVolumeDoesNotMatter() throws IOException {
        assertThat(
                        new DiskRoom(volume.resolve("agent"), volume, "1:" + volume.resolve("logs"))
                                .lackOf(1000))
                .isEmpty();
    }

    @Test
    void itStaysAboveTheKubeletsThreshold() throws IOException {
        long toThreshold =
                volume.toFile().getUsableSpace() - volume.toFile().getTotalSpace() / 100 * 15;

        assertThat(new DiskRoom(volume, volume, "").lackOf(toThreshold)).isPresent();
    }
}
