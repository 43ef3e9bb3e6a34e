package dev.flinkpool.plan;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class HandoverPhaseTest {
    @Test
    void theDiagramShowsExactlyTheStepsThatAHandoverMayTake() throws IOException {
        List<String> drawn =
                Pattern.compile("[A-Z_]+ --> [A-Z_]+")
                        .matcher(Files.readString(Path.of("../docs/architecture.md")))
                        .results()
                        .map(arrow -> arrow.group())
                        .toList();

        assertThat(drawn)
                .containsExactlyInAnyOrderElementsOf(
                        Stream.of(HandoverPhase.values())
                                .flatMap(
                                        from -> from.next().stream().map(to -> from + " --> " + to))
                                .toList());
    }
}
