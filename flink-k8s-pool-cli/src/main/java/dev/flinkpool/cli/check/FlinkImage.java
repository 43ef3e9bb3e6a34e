package dev.flinkpool.cli.check;

import dev.flinkpool.cli.input.Input;
import dev.flinkpool.cli.report.CommandException;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.flink.kubernetes.configuration.KubernetesConfigOptions;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Container;

/** The JobManager's image, and what its name tells. */
final class FlinkImage {
    static final String NOT_SET = "kubernetes.container.image.ref is not set";

    private static final Pattern OFFICIAL =
            Pattern.compile("((index\\.)?docker\\.io/)?(library/|apache/)?flink([:@].*)?");

    /** The tag of any other repository is likely to be the job's own version. */
    private static final Pattern FLINKS_TAG = Pattern.compile("(?:.*/)?flink:([^@/]+)(?:@.*)?");

    /** The key or field that names it. */
    final String origin;

    final String name;

    FlinkImage(String origin, String name) {
        this.origin = origin;
        this.name = name;
    }

    /** Empty if the input names none, as when it is given only on submission. */
    static Optional<FlinkImage> of(Input input) {
        String key =
                input.isForOperator()
                        ? "spec.image"
                        : KubernetesConfigOptions.CONTAINER_IMAGE.key();
        return input.configuration()
                .getOptional(KubernetesConfigOptions.CONTAINER_IMAGE)
                .map(name -> new FlinkImage(key, name))
                .or(() -> inTemplate(input));
    }

    private static Optional<FlinkImage> inTemplate(Input input) {
        try {
            return new Mounts(input.jobManagerTemplate().getSpec())
                    .mainContainer()
                    .map(Container::getImage)
                    .map(name -> new FlinkImage("The pod template's image", name));
        } catch (CommandException unreadable) {
            // The check of the jar reports it.
            return Optional.empty();
        }
    }

    /** Such an image has no jar of ours, and its tag is to be trusted. */
    boolean isOfficial() {
        return OFFICIAL.matcher(name).matches();
    }

    /** Such as {@code 1.20}. */
    Optional<String> flinkVersion() {
        return inTag("^(\\d{1,3}\\.\\d{1,3})(?![0-9])");
    }

    /** Such as {@code 17}. */
    Optional<String> javaVersion() {
        return inTag("java(\\d{1,3})");
    }

    private Optional<String> inTag(String part) {
        Matcher tag = FLINKS_TAG.matcher(name);
        return tag.matches() ? Versions.find(part, tag.group(1)) : Optional.empty();
    }

    @Override
    public String toString() {
        return origin + " is '" + name + "'";
    }
}
