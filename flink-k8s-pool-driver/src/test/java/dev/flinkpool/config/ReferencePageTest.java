package dev.flinkpool.config;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The tables in docs/configuration.md come from {@link Options}. */
class ReferencePageTest {
    private static final Path PAGE = Path.of("../docs/configuration.md");
    private static final String START =
            "<!-- Generated from Options.java by ReferencePageTest. -->\n";
    private static final String END = "<!-- End of the generated part. -->\n";

    @Test
    void thePageMatchesTheDeclarations() throws IOException {
        String page = Files.readString(PAGE);
        String current =
                page.substring(0, page.indexOf(START) + START.length())
                        + table("Read when the JobManager starts", "", Options.CLUSTER)
                        + table("Choosing pools", "", Options.POOL_LIST)
                        + table("A pool's settings", "node-pool.<name>.", Options.PER_POOL)
                        + table("Aiming a tweak", "tweak.<id>.", Options.TWEAK_TARGET)
                        + "\n"
                        + page.substring(page.indexOf(END));
        if (Boolean.getBoolean("docs.update")) {
            Files.writeString(PAGE, current);
        }

        assertThat(PAGE)
                .as(
                        "Stale. Run: mvn test -pl flink-k8s-pool-driver -am -Dtest=ReferencePageTest -Ddocs.update")
                .hasContent(current);
    }

    @Test
    void everyDefaultIsAValidValue() {
        assertThat(all().filter(option -> option.defaultText().isPresent()))
                .isNotEmpty()
                .allSatisfy(option -> assertThat(option.defaultValue()).isPresent());
    }

    /** Nested YAML cannot hold both a value and a map under one key. */
    @Test
    void noKeyIsAPrefixOfAnother() {
        List<String> names = all().map(Option::name).toList();

        assertThat(names)
                .doesNotHaveDuplicates()
                .noneMatch(name -> names.stream().anyMatch(other -> other.startsWith(name + ".")));
    }

    private static Stream<Option<?>> all() {
        return Stream.of(Options.CLUSTER, Options.POOL_LIST, Options.PER_POOL, Options.TWEAK_TARGET)
                .flatMap(List::stream);
    }

    private static String table(String title, String scope, List<Option<?>> options) {
        StringBuilder table =
                new StringBuilder(
                        "\n## "
                                + title
                                + "\n\n| Key | Default | Value | Meaning |\n|---|---|---|---|\n");
        for (Option<?> option : options) {
            table.append(
                    "| `%s%s` | %s | %s | %s |\n"
                            .formatted(
                                    scope,
                                    option.name(),
                                    option.defaultText()
                                            .map(text -> "`" + text.replace(", ", "`, `") + "`")
                                            .orElse(""),
                                    option.type().label(),
                                    option.description()));
        }
        return table.toString();
    }
}
