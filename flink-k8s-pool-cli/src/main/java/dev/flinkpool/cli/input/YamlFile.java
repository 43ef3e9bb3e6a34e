package dev.flinkpool.cli.input;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.flinkpool.cli.report.CommandException;
import dev.flinkpool.config.BadValueException;
import dev.flinkpool.config.OddSpace;
import dev.flinkpool.config.YamlText;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.Reader;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.apache.flink.kubernetes.shaded.com.fasterxml.jackson.databind.JsonNode;
import org.apache.flink.kubernetes.shaded.com.fasterxml.jackson.databind.ObjectMapper;
import org.apache.flink.kubernetes.shaded.org.snakeyaml.engine.v2.api.YamlUnicodeReader;
import org.apache.flink.kubernetes.shaded.org.snakeyaml.engine.v2.exceptions.Mark;
import org.apache.flink.kubernetes.shaded.org.snakeyaml.engine.v2.exceptions.MarkedYamlEngineException;
import org.apache.flink.kubernetes.shaded.org.snakeyaml.engine.v2.exceptions.YamlEngineException;

/** A file's bytes, within the limits of size and nesting. */
public final class YamlFile {
    private static final int MOST_BYTES = 3 << 20;
    static final int DEEPEST = 100;

    final String name;
    final byte[] content;

    public YamlFile(String name, byte[] content) {
        this.name = name;
        this.content = content;
    }

    public static YamlFile read(Path path) {
        try (InputStream in = Files.newInputStream(path)) {
            return read(path.toString(), in);
        } catch (NoSuchFileException e) {
            throw CommandException.invalid(path + " does not exist.");
        } catch (IOException e) {
            throw CommandException.invalid(path + " cannot be read: " + e);
        }
    }

    public static YamlFile read(String name, InputStream in) throws IOException {
        YamlFile file = new YamlFile(name, in.readNBytes(MOST_BYTES));
        if (in.read() >= 0) {
            throw file.fault("It is over 3 MiB, which is too large for a configuration.");
        }
        return file;
    }

    /** Every document, empty ones too, with each value as it is spelled. */
    List<JsonNode> asSpelled() {
        return parse(YamlText::asSpelled);
    }

    /** The same documents, as kubectl sends them to the API server. */
    List<JsonNode> asApplied() {
        return parse(KubectlValues::read);
    }

    /** The Kubernetes objects of a manifest. */
    public List<Map<?, ?>> documents() {
        List<Map<?, ?>> objects = new ArrayList<>();
        for (JsonNode document : asApplied()) {
            if (!document.isNull()) {
                objects.add(new ObjectMapper().convertValue(document, Map.class));
            }
        }
        return objects;
    }

    private List<JsonNode> parse(Function<String, JsonNode> plainScalar) {
        List<JsonNode> documents;
        try (Reader reader = new YamlUnicodeReader(new ByteArrayInputStream(content))) {
            StringWriter text = new StringWriter();
            reader.transferTo(text);
            documents = YamlText.documents(text.toString(), DEEPEST, plainScalar);
        } catch (IOException e) {
            throw fault("It is not in UTF-8. Save it as UTF-8.");
        } catch (BadValueException e) {
            throw fault(String.valueOf(e.getMessage()));
        } catch (MarkedYamlEngineException e) {
            // The parser's own message quotes the line, which may hold a password.
            String context =
                    e.getContextMark()
                            .map(mark -> ", " + e.getContext() + " from line " + lineOf(mark))
                            .orElse("");
            String line = e.getProblemMark().map(mark -> "Line " + lineOf(mark)).orElse("It");
            throw fault(
                    line + " is not valid YAML: " + e.getProblem() + context + "." + oddSpace());
        } catch (YamlEngineException e) {
            throw fault("It is not valid YAML in UTF-8: " + e.getMessage() + ".");
        }
        if (!documents.stream().allMatch(document -> document.isObject() || document.isNull())) {
            throw fault(
                    "It is not a map of keys. Write 'key: value' lines, with a space after the colon."
                            + oddSpace());
        }
        return documents;
    }

    /** The parser stumbles only some lines after such a space. */
    private String oddSpace() {
        String[] lines = new String(content, UTF_8).split("\r\n|[\r\n]", -1);
        for (int i = 0; i < lines.length; i++) {
            Optional<String> odd = OddSpace.in(lines[i].split("#", 2)[0]);
            if (odd.isPresent()) {
                return " Line " + (i + 1) + " " + odd.get();
            }
        }
        return "";
    }

    private static int lineOf(Mark mark) {
        return mark.getLine() + 1;
    }

    CommandException fault(String message) {
        return CommandException.invalid(name + ": " + message);
    }
}
