package dev.flinkpool.cache;

import dev.flinkpool.plan.Notice;
import dev.flinkpool.plan.Reason;
import dev.flinkpool.pod.Marks;
import dev.flinkpool.pod.ModelJson;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Pod;

/**
 * Says why a pod that requires a dataset has no node. The scheduler checks a node's labels before
 * its room, so its message tells the two cases apart, with no right to read nodes.
 */
public final class CacheWait {
    private static final Pattern FULL = Pattern.compile("Insufficient |Too many pods");
    private static final Pattern NO_MATCH =
            Pattern.compile(
                    "0/\\d+ nodes are available: (\\d+ node\\(s\\) (didn't match Pod's node"
                            + " affinity/selector|had untolerated taint[^,]*?|were unschedulable)"
                            + "(, |\\.( .*)?$))+",
                    Pattern.DOTALL);

    private CacheWait() {}

    /** Whether the pod's required terms could be different if it were admitted anew. */
    public static boolean isTiedToCache(Pod pod) {
        Map<String, String> annotations = ModelJson.orEmpty(pod.getMetadata().getAnnotations());
        return annotations.containsKey(Marks.REQUIRED_CACHE_ANNOTATION)
                || annotations.containsKey(Marks.CACHE_ZONE_ANNOTATION);
    }

    /** Text that follows the pod's name. Empty if the dataset is not what the pod waits for. */
    public static Optional<Notice> explain(Pod pod, String schedulerMessage) {
        String needs =
                ModelJson.orEmpty(pod.getMetadata().getAnnotations())
                        .get(Marks.REQUIRED_CACHE_ANNOTATION);
        if (needs == null) {
            return Optional.empty();
        }
        String verdict = schedulerMessage.split(" preemption: ", 2)[0];
        String text = "waits: it requires " + needs + ", and %s The scheduler says: " + verdict;
        if (FULL.matcher(verdict).find()) {
            return notice(
                    Reason.CACHE_NODES_FULL,
                    text,
                    "those nodes are full. Add cache workers, make room, or remove the pod's"
                            + " 'required' label.");
        }
        if (NO_MATCH.matcher(verdict).matches()) {
            return notice(
                    Reason.NO_CACHE_NODE,
                    text,
                    "there is no cache node that it may use. See that the dataset's runtime has"
                            + " workers, on nodes that the pod's pool and tolerations allow.");
        }
        return Optional.empty();
    }

    private static Optional<Notice> notice(Reason reason, String text, String cause) {
        return Optional.of(Notice.of(reason, text.replace("%s", cause)));
    }
}
