package dev.flinkpool.pod;

import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.stream.Stream;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.ObjectMeta;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Pod;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.PodSpec;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.PodTemplateSpec;

/** A pod's grace period has room for the hold. All else keeps to the one that the user gave. */
public final class GracePeriods {
    public static final long KUBERNETES_DEFAULT = 30;

    /** A probe refuses zero, and a delete would remove the pod while its process still runs. */
    private static final long SHORTEST = 1;

    private GracePeriods() {}

    /** Notes the user's grace period on the pod, before a hold may be added to it. */
    static void note(PodTemplateSpec template) {
        Map<String, String> annotations =
                new HashMap<>(ModelJson.orEmpty(template.getMetadata().getAnnotations()));
        annotations.put(Marks.GRACE_ANNOTATION, String.valueOf(ofSpec(template.getSpec())));
        template.getMetadata().setAnnotations(annotations);
    }

    /** Returns the user's grace period, in seconds. */
    static long makeRoomForHold(PodSpec pod, long holdSeconds) {
        long users = ofSpec(pod);
        Stream.concat(
                        ModelJson.orEmpty(pod.getInitContainers()).stream(),
                        pod.getContainers().stream())
                .flatMap(
                        container ->
                                Stream.of(
                                        container.getLivenessProbe(), container.getStartupProbe()))
                .filter(probe -> probe != null && probe.getTerminationGracePeriodSeconds() == null)
                .forEach(probe -> probe.setTerminationGracePeriodSeconds(users));
        pod.setTerminationGracePeriodSeconds(holdSeconds + users);
        return users;
    }

    /** In seconds. Empty for a pod of an earlier jar. */
    public static OptionalLong ofUser(Pod pod) {
        String noted =
                ModelJson.orEmpty(pod.getMetadata().getAnnotations())
                        .getOrDefault(Marks.GRACE_ANNOTATION, "");
        return noted.matches("[1-9][0-9]{0,8}")
                ? OptionalLong.of(Long.parseLong(noted))
                : OptionalLong.empty();
    }

    /** The seconds for a delete that leaves the pod the user's grace period from now on. */
    public static long ofRelease(Pod pod, Instant now) {
        ObjectMeta metadata = pod.getMetadata();
        OptionalLong noted = ofUser(pod);
        if (noted.isEmpty()) {
            // An earlier jar's hook cannot be told to end, and would use up any grace period.
            return SHORTEST;
        }
        long users = noted.getAsLong();
        if (metadata.getDeletionTimestamp() == null) {
            return users;
        }
        // The API server counts from the first delete.
        Instant deleted =
                Instant.parse(metadata.getDeletionTimestamp())
                        .minusSeconds(
                                Objects.requireNonNullElse(
                                        metadata.getDeletionGracePeriodSeconds(), 0L));
        return users + Math.max(0, Duration.between(deleted, now).toSeconds());
    }

    private static long ofSpec(PodSpec pod) {
        return Math.max(
                SHORTEST,
                Objects.requireNonNullElse(
                        pod.getTerminationGracePeriodSeconds(), KUBERNETES_DEFAULT));
    }
}
