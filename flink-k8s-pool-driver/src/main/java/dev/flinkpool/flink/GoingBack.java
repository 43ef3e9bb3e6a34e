package dev.flinkpool.flink;

import static java.util.stream.Collectors.toList;

import dev.flinkpool.internals.Proxies;
import dev.flinkpool.pod.Marks;
import java.util.List;
import java.util.Map;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.kubernetes.kubeclient.FlinkKubeClient;
import org.apache.flink.kubernetes.kubeclient.resources.KubernetesPod;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Lets Flink's own driver start where our pods still exist: it would throw on their names. It only
 * looks at the pod list that Flink fetches anyway, so a cluster without such pods makes no extra
 * call and runs none of the clean-up.
 */
public final class GoingBack {
    private static final Logger LOG = LoggerFactory.getLogger(GoingBack.class);

    private GoingBack() {}

    /** The client to give to Flink's driver. */
    public static FlinkKubeClient guard(FlinkKubeClient stock, Configuration configuration) {
        return guard(stock, () -> Leftovers.remove(configuration));
    }

    static FlinkKubeClient guard(FlinkKubeClient stock, Runnable cleanUp) {
        return Proxies.of(
                FlinkKubeClient.class,
                (proxy, method, arguments) -> {
                    Object result = Proxies.passOn(stock, method, arguments);
                    return result instanceof List
                            ? withoutOurPods((List<?>) result, cleanUp)
                            : result;
                });
    }

    private static List<?> withoutOurPods(List<?> listed, Runnable cleanUp) {
        List<?> others = listed;
        try {
            others = listed.stream().filter(item -> !isOurPod(item)).collect(toList());
            if (others.size() < listed.size()) {
                LOG.info(
                        "kubernetes.pool.workload is off, so {} pods that flink-k8s-pool left are being removed.",
                        listed.size() - others.size());
                cleanUp.run();
            }
        } catch (RuntimeException | LinkageError e) {
            LOG.warn(
                    "Could not remove what flink-k8s-pool left. Flink starts anyway. To remove it, run: kubectl delete"
                            + " deployments,replicasets,statefulsets -l app=CLUSTER_ID,{}",
                    Marks.WORKLOAD_LABEL,
                    e);
        }
        return others;
    }

    private static boolean isOurPod(Object item) {
        if (!(item instanceof KubernetesPod)) {
            return false;
        }
        Map<String, String> labels =
                ((KubernetesPod) item).getInternalResource().getMetadata().getLabels();
        return labels != null && labels.containsKey(Marks.WORKLOAD_LABEL);
    }
}
