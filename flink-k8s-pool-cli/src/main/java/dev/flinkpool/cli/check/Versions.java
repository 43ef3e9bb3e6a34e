package dev.flinkpool.cli.check;

import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;

/** Whether the jar runs on the cluster's Flink and Java. */
final class Versions {
    private static final String FLINK = "flink";
    private static final String JAVA = "java";
    private static final String SUPPORTED = "Flink 1.20 to 2.3";
    private static final int OLDEST_FLINK = ordinal("1.20");
    private static final int NEWEST_FLINK = ordinal("2.3");
    private static final int OLDEST_JAVA = 11;
    private static final String FLINK_IS_SUPPORTED = "its image has " + SUPPORTED;
    private static final String JAVA_IS_SUPPORTED = "its image has Java 11 or later";

    private final Optional<String> declared;
    private final Optional<FlinkImage> image;
    private final boolean isImageGiven;
    private final RunningCluster running;

    private Versions(
            Optional<String> declared, Optional<FlinkImage> image, RunningCluster running) {
        this.declared = declared;
        this.image = image.or(running::image);
        this.isImageGiven = image.isPresent();
        this.running = running;
    }

    /**
     * @param declared a FlinkDeployment's {@code flinkVersion}, such as {@code v1_20}
     */
    static List<Finding> check(
            Optional<String> declared, Optional<FlinkImage> image, RunningCluster running) {
        Versions versions = new Versions(declared, image, running);
        return List.of(versions.flink(), versions.java());
    }

    private Finding flink() {
        Optional<String> actual = actualFlink();
        Optional<String> stated =
                declared.flatMap(text -> find("^v(\\d{1,3}_\\d{1,3})$", text))
                        .map(text -> text.replace('_', '.'));
        if (actual.isEmpty() && stated.isEmpty()) {
            return unknown(FLINK, SUPPORTED).cheapIf(FLINK_IS_SUPPORTED);
        }
        String version = actual.or(() -> stated).orElseThrow();
        String subject =
                actual.isPresent()
                        ? source(running.flinkVersion()) + " Flink " + version + "."
                        : "spec.flinkVersion is " + declared.orElseThrow() + ".";
        if (ordinal(version) < OLDEST_FLINK) {
            boolean certain =
                    stated.equals(Optional.of(version)) || isCertain(running.flinkVersion());
            return tooOld(FLINK, subject, SUPPORTED, certain, FLINK_IS_SUPPORTED);
        }
        if (ordinal(version) > NEWEST_FLINK) {
            return Finding.warn(
                            FLINK,
                            subject
                                    + " The JobManager stops at its start if the jar does not fit. Use "
                                    + SUPPORTED
                                    + ", or a newer jar.")
                    .cheapIf("the jar fits Flink " + version);
        }
        String fitting = "v" + version.replace('.', '_');
        return declared.filter(text -> !text.equals(fitting))
                .map(
                        text ->
                                Finding.warn(
                                        FLINK,
                                        String.format(
                                                "%s But spec.flinkVersion is %s. Set it to %s.",
                                                subject, text, fitting)))
                .orElse(Finding.ok(FLINK, subject));
    }

    private Finding java() {
        String needed = "Java " + OLDEST_JAVA + " or later";
        Optional<String> actual =
                running.javaVersion().or(() -> image.flatMap(FlinkImage::javaVersion));
        if (actual.isPresent()) {
            String subject = source(running.javaVersion()) + " Java " + actual.get() + ".";
            return Integer.parseInt(actual.get()) < OLDEST_JAVA
                    ? tooOld(
                            JAVA,
                            subject,
                            needed,
                            isCertain(running.javaVersion()),
                            JAVA_IS_SUPPORTED)
                    : Finding.ok(JAVA, subject);
        }
        if (isOfficial()) {
            return Finding.ok(JAVA, source(Optional.empty()) + " " + needed + ".");
        }
        boolean isFlink2 =
                actualFlink().or(() -> declared).filter(text -> text.matches("v?2.*")).isPresent();
        return isFlink2
                ? Finding.ok(JAVA, "Flink 2 runs only on " + needed + ".")
                : unknown(JAVA, needed).cheapIf(JAVA_IS_SUPPORTED);
    }

    private Optional<String> actualFlink() {
        return running.flinkVersion().or(() -> image.flatMap(FlinkImage::flinkVersion));
    }

    /**
     * Someone else's tag is only a hint, and so is an image that the next submission may replace.
     */
    private boolean isCertain(Optional<String> told) {
        return isImageGiven && (told.isPresent() || isOfficial());
    }

    private static Finding tooOld(
            String topic, String subject, String needed, boolean certain, String condition) {
        String message = subject + " The jar needs " + needed + ". Use an image with that.";
        return certain
                ? Finding.fail(topic, message)
                : Finding.warn(topic, message).cheapIf(condition);
    }

    private Finding unknown(String topic, String needed) {
        return Finding.warn(
                topic,
                String.format(
                        "Not tested: %s, which tells no version. The jar needs %s. Name a running cluster to test it.%s",
                        image.map(FlinkImage::toString).orElse(FlinkImage.NOT_SET),
                        needed,
                        running.silence()));
    }

    private String source(Optional<String> told) {
        return told.isPresent()
                ? "The running JobManager has"
                : image.orElseThrow() + ", which stands for";
    }

    private boolean isOfficial() {
        return image.filter(FlinkImage::isOfficial).isPresent();
    }

    private static int ordinal(String version) {
        int dot = version.indexOf('.');
        return Integer.parseInt(version.substring(0, dot)) * 1000
                + Integer.parseInt(version.substring(dot + 1));
    }

    /** The first group of the first match. */
    static Optional<String> find(String pattern, String text) {
        return Pattern.compile(pattern).matcher(text).results().findFirst().map(m -> m.group(1));
    }
}
