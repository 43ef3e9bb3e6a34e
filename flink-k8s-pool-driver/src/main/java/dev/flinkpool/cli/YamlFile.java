package dev.flinkpool.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.toList;

import dev.flinkpool.config.Nesting;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.snakeyaml.engine.v2.api.Load;
import org.snakeyaml.engine.v2.api.LoadSettings;
import org.snakeyaml.engine.v2.exceptions.MarkedYamlEngineException;
import org.snakeyaml.engine.v2.exceptions.YamlEngineException;
import org.snakeyaml.engine.v2.schema.CoreSchema;

/** A file's bytes, read with the parser and the schema that Flink uses for config.yaml. */
final class YamlFile {
    private static final int MOST_BYTES = 3 << 20;
    static final int DEEPEST = 100;

    final String name;
    private final byte[] content;

    YamlFile(String name, byte[] content) {
        this.name = name;
        this.content = content;
    }

    static YamlFile read(Path path) {
        try (InputStream in = Files.newInputStream(path)) {
            return read(path.toString(), in);
        } catch (NoSuchFileException e) {
            throw CommandException.invalid(path + " does not exist.");
        } catch (IOException e) {
            throw CommandException.invalid(path + " cannot be read: " + e);
        }
    }

    static YamlFile read(String name, InputStream in) throws IOException {
        YamlFile file = new YamlFile(name, in.readNBytes(MOST_BYTES));
        if (in.read() >= 0) {
            throw file.fault("It is over 3 MiB, which is too large for a configuration.");
        }
        return file;
    }

    String text() {
        return new String(content, UTF_8);
    }

    /** The documents that are not empty. */
    List<Map<?, ?>> documents() {
        Optional<String> tooDeep = Nesting.fault(content, DEEPEST);
        if (tooDeep.isPresent()) {
            throw fault(
                    "It is nested too deeply, or an alias is inside its own anchor. "
                            + tooDeep.get());
        }
        Load parser = new Load(LoadSettings.builder().setSchema(new CoreSchema()).build());
        List<Map<?, ?>> documents = new ArrayList<>();
        try {
            for (Object document :
                    parser.loadAllFromInputStream(new ByteArrayInputStream(content))) {
                if (document instanceof Map) {

                    documents.add((Map<?, ?>) document);
                } else if (document != null) {
                    throw fault(
                            "It is not a map of keys. Write 'key: value' lines, with a space after the colon.");
                }
            }
        } catch (MarkedYamlEngineException e) {
            // The parser's own message quotes the line, which may hold a password.
            String line = e.getProblemMark().map(m -> "Line " + (m.getLine() + 1)).orElse("It");
            throw fault(line + " is not valid YAML: " + e.getProblem() + "." + hiddenCause());
        } catch (YamlEngineException e) {
            throw fault(
                    e.getCause() instanceof CharacterCodingException
                            ? "It is not in UTF-8. Save it as UTF-8."
                            : "It is not valid YAML: " + e.getMessage() + ".");
        }
        return documents;
    }

    /** Pasted text brings these along, and the parser stumbles only lines later. */
    private String hiddenCause() {
        List<String> lines = text().lines().collect(toList());
        for (int i = 0; i < lines.size(); i++) {
            if (lines.get(i).startsWith("```")) {
                return " Remove the Markdown fence in line " + (i + 1) + ".";
            }
            if (lines.get(i).matches("[^#]*[\\p{Z}&&[^ ]].*")) {
                return " Line "
                        + (i + 1)
                        + " has a no-break or other special space. Use a plain one.";
            }
        }
        return "";
    }

    CommandException fault(String message) {
        return CommandException.invalid(name + ": " + message);
    }
}
