package dev.flinkpool.flink;

import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpool.model.Timeline;
import dev.flinkpool.plan.Usage;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class IdleProbeTest {
    private final Timeline time = new Timeline(1);
    private final List<CompletableFuture<Boolean>> questions = new ArrayList<>();
    private final IdleProbe probe =
            new IdleProbe(
                    () -> {
                        questions.add(new CompletableFuture<>());
                        return questions.get(questions.size() - 1);
                    },
                    time);

    @Test
    void aWorkerIsIdleOnlyOnceItSaysSo() {
        assertThat(probe.kind()).isEqualTo(Usage.Kind.UNSURE);
        questions.get(0).complete(false);
        assertThat(probe.kind()).isEqualTo(Usage.Kind.SHUFFLE_DATA);

        time.runFor(4000);
        probe.kind();
        questions.get(1).complete(true);
        assertThat(probe.kind()).isEqualTo(Usage.Kind.IDLE);
    }

    @Test
    void anAnswerFromBeforeItsLastSlotDoesNotCount() {
        probe.kind();
        probe.reset();
        questions.get(0).complete(true);

        assertThat(probe.kind()).isEqualTo(Usage.Kind.UNSURE);
    }
}
