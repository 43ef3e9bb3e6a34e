package dev.flinkpool.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Every link within the manual leads to a file, and to a heading if it names one. */
class ManualLinksTest {
    private static final Path README = Manual.ROOT.resolve("README.md");
    private static final Pattern LOCAL_LINK = Pattern.compile("]\\((?!https?://)([^)]+)\\)");
    private static final Pattern HEADING = Pattern.compile("(?m)^#+ (.+)$");

    static List<Path> pages() {
        return Manual.pages();
    }

    @ParameterizedTest
    @MethodSource("pages")
    void everyLinkResolves(Path page) {
        assertThat(links(page)).filteredOn(link -> !resolves(page, link)).isEmpty();
    }

    /** A link would reach only the first. */
    @ParameterizedTest
    @MethodSource("pages")
    void noTwoHeadingsShareAnAnchor(Path page) {
        assertThat(anchors(page)).isNotEmpty().doesNotHaveDuplicates();
    }

    @Test
    void theReadmeLinksToEveryPage() {
        assertThat(links(README))
                .containsAll(
                        Manual.files(Manual.ROOT.resolve("docs"), ".md")
                                .map(page -> "docs/" + page.getFileName())
                                .toList());
    }

    @ParameterizedTest
    @ValueSource(strings = {"docs/nowhere.md", "docs/install.md#nowhere", "#nowhere"})
    void aBrokenLinkWouldBeCaught(String link) {
        assertThat(resolves(README, link)).isFalse();
    }

    private static boolean resolves(Path page, String link) {
        String[] parts = link.split("#", 2);
        Path target = parts[0].isEmpty() ? page : page.resolveSibling(parts[0]);
        return Files.exists(target) && (parts.length == 1 || anchors(target).contains(parts[1]));
    }

    private static List<String> links(Path page) {
        return LOCAL_LINK.matcher(Manual.prose(page)).results().map(link -> link.group(1)).toList();
    }

    /** As GitHub makes them from the headings. */
    private static List<String> anchors(Path page) {
        return HEADING.matcher(Manual.prose(page))
                .results()
                .map(heading -> heading.group(1).toLowerCase(Locale.ROOT))
                .map(title -> title.replaceAll("[^\\w -]", "").replace(' ', '-'))
                .toList();
    }
}
