package dev.flinkpool.pod;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Objects;

/** The files in the jar that go into a pod. */
final class Resources {
    private Resources() {}

    static byte[] read(String name) {
        try (InputStream in = Resources.class.getResourceAsStream(name)) {
            return Objects.requireNonNull(in, "The jar lacks " + name + ".").readAllBytes();
        } catch (IOException e) {
            throw new UncheckedIOException("flink-k8s-pool cannot read its own jar.", e);
        }
    }
}
