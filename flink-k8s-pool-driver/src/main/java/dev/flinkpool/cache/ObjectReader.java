package dev.flinkpool.cache;

import java.util.Optional;
import org.apache.flink.kubernetes.shaded.com.fasterxml.jackson.databind.JsonNode;

/** Reads one object from the API server. It blocks, and throws if the server gives no answer. */
public interface ObjectReader {
    /** Empty if there is no such object, or no such kind. */
    Optional<JsonNode> get(String path) throws ForbiddenException;

    /** The JobManager lacks the right. */
    final class ForbiddenException extends Exception {
        private static final long serialVersionUID = 1L;
    }
}
