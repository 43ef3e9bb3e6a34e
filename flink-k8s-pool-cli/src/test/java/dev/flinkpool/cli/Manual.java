package dev.flinkpool.cli;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The text that users copy from: the README, docs/, and the overlay's files. */
final class Manual {
    static final Path ROOT = Path.of("..");
    static final Path OVERLAY = ROOT.resolve("flink-dist-overlay/src/overlay/pool");

    private static final Pattern BLOCK = Pattern.compile("(?ms)^( *)```(\\w*)\\n(.*?)^\\1```$");
    private static final Pattern WORD = Pattern.compile("(?:'[^']*'|\"[^\"]*\"|[^\\s'\"])+|\\n");
    private static final Pattern QUOTED = Pattern.compile("'([^']*)'|\"([^\"]*)\"");

    record Excerpt(String place, String text) {
        @Override
        public String toString() {
            return place;
        }
    }

    private Manual() {}

    static List<Path> pages() {
        return Stream.of(ROOT, ROOT.resolve("docs"))
                .flatMap(folder -> files(folder, ".md"))
                .toList();
    }

    static Stream<Path> files(Path folder, String ending) {
        return Stream.of(folder.toFile().listFiles())
                .filter(file -> file.getName().endsWith(ending))
                .map(File::toPath)
                .sorted();
    }

    static String read(Path file) {
        try {
            return Files.readString(file);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** A page without its fenced blocks. */
    static String prose(Path page) {
        return BLOCK.matcher(read(page)).replaceAll("");
    }

    /** The fenced blocks whose language matches. */
    static Stream<Excerpt> blocks(String languages) {
        return find(
                BLOCK,
                block -> block.group(2).matches(languages) ? block.group(3).stripIndent() : null);
    }

    /** What {@code text} makes of each match in each page, unless that is null. */
    static Stream<Excerpt> find(Pattern pattern, Function<MatchResult, String> text) {
        List<Excerpt> found = new ArrayList<>();
        for (Path page : pages()) {
            String content = read(page);
            for (MatchResult match : pattern.matcher(content).results().toList()) {
                long line = content.substring(0, match.start() + 1).lines().count();
                Optional.ofNullable(text.apply(match))
                        .ifPresent(t -> found.add(new Excerpt(page.getFileName() + ":" + line, t)));
            }
        }
        return found.stream();
    }

    /** A script's simple commands, as the words that a shell would pass on. */
    static List<List<String>> commands(String script) {
        String joined = script.replace("\\\n", " ").replaceAll("(?m)(^|\\s)#\\s.*$", "") + "\n";
        List<List<String>> commands = new ArrayList<>();
        List<String> words = new ArrayList<>();
        for (MatchResult word : WORD.matcher(joined).results().toList()) {
            if (word.group().matches("\\n|\\||&&")) {
                commands.add(words);
                words = new ArrayList<>();
            } else if (!word.group().equals("$")) {
                words.add(QUOTED.matcher(word.group()).replaceAll("$1$2"));
            }
        }
        commands.removeIf(List::isEmpty);
        return commands;
    }
}
