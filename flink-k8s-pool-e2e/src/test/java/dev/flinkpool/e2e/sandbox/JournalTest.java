package dev.flinkpool.e2e.sandbox;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.flinkpool.e2e.Disk;
import java.nio.file.Path;
import java.time.Instant;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The cluster tests and the benchmark are only as good as this yardstick. */
class JournalTest {
    @TempDir Path folder;

    @Test
    void measuresOutageAndReplayAcrossTasks() {
        Journal journal =
                journal("1000 0 0\n1040 100 1\n", "1020 1 0\n", "4040 100 1\n4060 200 2\n40");

        journal.assertExactlyOnce();
        assertThat(journal.outageSince(Instant.ofEpochMilli(2000))).hasMillis(3000);
        assertThat(journal.outageSince(Instant.ofEpochMilli(4050))).hasMillis(20);
        assertThat(journal.replayedSince(Instant.EPOCH)).isOne();
        assertThat(journal.distinctRecords()).isEqualTo(4);
    }

    @Test
    void measuresTheWaitAtATaskThatStandsStillWhileAnotherWorks() {
        Journal journal =
                journal("1000 0 0\n1200 2 0\n1400 4 0\n", "1150 1 0\n2300 3 0\n9000 3 0\n");

        assertThat(journal.longestWaitSince(Instant.EPOCH, 10)).hasMillis(1000);
    }

    @Test
    void noticesADoubledUpdate() {
        assertThatThrownBy(journal("1 0 0\n2 100 1\n3 100 2\n")::assertExactlyOnce)
                .hasMessageContaining("lost or doubled");
    }

    @Test
    void noticesASkippedRecord() {
        assertThatThrownBy(journal("1 0 0\n2 200 2\n")::assertExactlyOnce)
                .hasMessage("Record 100 was skipped");
    }

    @Test
    void noticesAStartFromNothing() {
        assertThatThrownBy(journal("1 0 0\n2 100 1\n", "3 0 0\n")::assertExactlyOnce)
                .hasMessageContaining("started again");
    }

    private Journal journal(String... files) {
        for (int i = 0; i < files.length; i++) {
            Disk.write(folder.resolve("task-" + i), files[i]);
        }
        return Journal.read(folder);
    }
}
