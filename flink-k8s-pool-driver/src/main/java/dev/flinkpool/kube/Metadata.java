package dev.flinkpool.kube;

import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.HasMetadata;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.OwnerReference;
import org.jspecify.annotations.Nullable;

/** Reads an object's metadata, in which fabric8 may leave any part null. */
public final class Metadata {
    private Metadata() {}

    /** Resource versions come from etcd's one counter, so they can be ordered. */
    public static long version(HasMetadata object) {
        return Long.parseLong(object.getMetadata().getResourceVersion());
    }

    public static Map<String, String> annotations(HasMetadata object) {
        return Objects.requireNonNullElse(object.getMetadata().getAnnotations(), Map.of());
    }

    public static Map<String, String> labels(HasMetadata object) {
        return Objects.requireNonNullElse(object.getMetadata().getLabels(), Map.of());
    }

    /** Empty if it is absent. */
    public static String annotation(HasMetadata object, String key) {
        return annotations(object).getOrDefault(key, "");
    }

    /** Empty if it is absent. */
    public static String label(HasMetadata object, String key) {
        return labels(object).getOrDefault(key, "");
    }

    public static Stream<OwnerReference> owners(HasMetadata object) {
        return each(object.getMetadata().getOwnerReferences());
    }

    public static <T> Stream<T> each(@Nullable List<T> list) {
        return list == null ? Stream.empty() : list.stream();
    }
}
