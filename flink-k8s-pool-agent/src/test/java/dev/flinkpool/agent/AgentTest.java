package dev.flinkpool.agent;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.apache.flink.util.function.ThrowingRunnable;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The test plays the hook. */
class AgentTest {
    private final FakeTaskManager taskManager = new FakeTaskManager();
    @TempDir private Path folder;
    private Agent agent;

    @BeforeEach
    void start() throws IOException {
        agent = Agent.start(new HookFiles(folder + "/pod"));
    }

    @Test
    void itRenewsItsWordUntilTheDriverLetsGo() throws IOException {
        agent.attach(taskManager);
        hookWrites("begun");
        await().until(this::word, word -> word.matches("hold-[3-9]"));

        taskManager.answer = Optional.of(false);

        await().until(this::word, "go"::equals);
    }

    @Test
    void aTaskThatNeverClosesEndsItsProcessAfterAFewSeconds() throws IOException {
        taskManager.answer = Optional.of(false);
        taskManager.closing = true;
        agent.attach(taskManager);

        hookWrites("begun");

        await().atLeast(Duration.ofSeconds(4))
                .atMost(Duration.ofSeconds(30))
                .until(taskManager::hasStopped);
    }

    @Test
    void aTaskManagerThatHasNotStartedIsNotHeld() throws IOException {
        hookWrites("begun");

        await().until(this::word, "go"::equals);
    }

    @Test
    void afterAFaultItLeavesTheHoldToTheHook() throws IOException {
        taskManager.fault = new NoSuchMethodError("of an unusual Flink");
        agent.attach(taskManager);
        assertThat(folder.resolve("pod.agent")).exists();

        hookWrites("begun");

        // An uncaught error in any thread would fail this too.
        await().until(() -> Files.notExists(folder.resolve("pod.agent")));
    }

    @Test
    void theProcessOutlivesAHookThatBeginsAfterTheTaskManagerHasEnded() throws IOException {
        CompletableFuture<Void> exit = exit();
        await().during(Duration.ofSeconds(1)).until(() -> !exit.isDone());
        hookWrites("begun");
        await().during(Duration.ofSeconds(5)).until(() -> !exit.isDone());

        hookWrites("ended");

        assertThat(exit).succeedsWithin(Duration.ofSeconds(20));
    }

    @Test
    void theProcessEndsIfNoHookBegins() throws IOException {
        assertThat(exit()).succeedsWithin(Duration.ofSeconds(20));
    }

    private CompletableFuture<Void> exit() {
        return CompletableFuture.runAsync(ThrowingRunnable.unchecked(agent::outliveHook));
    }

    private void hookWrites(String name) throws IOException {
        Files.createFile(folder.resolve("pod." + name));
    }

    private String word() throws IOException {
        return Files.readString(folder.resolve("pod.agent")).strip();
    }
}
