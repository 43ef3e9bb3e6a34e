package dev.flinkpool.agent;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;

/**
 * How the agent and the preStop hook talk. Each writes only files of its own, since they may run as
 * different users. The driver's pre-stop.sh is the other side.
 */
final class HookFiles {
    private final Path word;
    private final Path draft;
    private final Path begun;
    private final Path ended;
    private long serial;

    HookFiles(String prefix) {
        word = Path.of(prefix + ".agent");
        draft = Path.of(prefix + ".draft");
        begun = Path.of(prefix + ".begun");
        ended = Path.of(prefix + ".ended");
    }

    /** Every pod can write there, and an emptyDir would make kubectl refuse a plain drain. */
    static HookFiles ofPod(String podUid) {
        return new HookFiles("/dev/shm/flink-k8s-pool-" + podUid);
    }

    boolean hookHasBegun() {
        return Files.exists(begun);
    }

    boolean hookHasEnded() {
        return Files.exists(ended);
    }

    /** The hook waits only while this word keeps changing, so a frozen process is not held. */
    void hold() throws IOException {
        say("hold-" + serial++);
    }

    void letGo() throws IOException {
        say("go");
    }

    /** The hook then holds as it does where there is no agent. */
    void withdraw() throws IOException {
        Files.deleteIfExists(word);
    }

    private void say(String text) throws IOException {
        Files.writeString(draft, text + "\n");
        Files.move(draft, word, StandardCopyOption.ATOMIC_MOVE);
    }
}
