package dev.flinkpool.cli.check;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpool.cli.Yaml;
import dev.flinkpool.cli.input.Input;
import java.io.ByteArrayInputStream;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.apache.flink.kubernetes.shaded.com.fasterxml.jackson.databind.JsonNode;

/** Inputs for the checks, written as users write them. */
final class Checked {
    private Checked() {}

    /** {@code flags} are key=value, joined by " & ". The driver is on. */
    static Input input(String yaml, String flags) {
        Map<String, String> overrides = new HashMap<>();
        overrides.put("kubernetes.pool.workload", "deployment");
        if (flags != null && !flags.isEmpty()) {
            for (String flag : flags.split(" +& +")) {
                overrides.put(flag.split("=", 2)[0], flag.split("=", 2)[1]);
            }
        }
        return Input.read(
                Optional.of("-"), overrides, new ByteArrayInputStream(yaml.getBytes(UTF_8)));
    }

    static String flinkDeployment(String spec) {
        return "apiVersion: flink.apache.org/v1beta1\nkind: FlinkDeployment\nmetadata: {name: orders}\nspec: {"
                + spec
                + "}\n";
    }

    static JsonNode json(String flowYaml) {
        return Yaml.as(JsonNode.class, "---\n%s", flowYaml);
    }

    /** {@code verdict} is the level and the bearing, such as "WARN OBSTACLE". */
    static void assertFinding(Finding finding, String verdict, String... words) {
        assertThat(finding.message).contains(words);
        assertThat(finding.level + " " + finding.bearing).as(finding.message).isEqualTo(verdict);
    }
}
