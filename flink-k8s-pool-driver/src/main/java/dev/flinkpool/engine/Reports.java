package dev.flinkpool.engine;

import dev.flinkpool.plan.Notice;
import dev.flinkpool.plan.Reason;
import java.util.EnumMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What has been said about one worker, so that nothing is said twice. */
final class Reports {
    private final Map<Reason, String> topics = new EnumMap<>(Reason.class);
    private @Nullable Notice problem;

    /** Returns whether it is news: a new reason, or another topic under the same one. */
    boolean add(Notice notice, String topic) {
        if (notice.reason().isWarning()) {
            problem = notice;
        }
        return !topic.equals(topics.put(notice.reason(), topic));
    }

    /** The latest warning, for the status. */
    @Nullable Notice problem() {
        return problem;
    }

    void problemSolved() {
        problem = null;
    }

    void clear() {
        topics.clear();
        problem = null;
    }
}
