package dev.flinkpool.flink;

import static java.util.stream.Collectors.toList;

import dev.flinkpool.pod.Marks;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.List;
import java.util.Map;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.kubernetes.kubeclient.FlinkKubeClient;
import org.apache.flink.kubernetes.kubeclient.resources.KubernetesPod;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Lets Flink's own driver start where our pods still exist: it would throw on their names. It only
 * looks at the pod list that Flink fetches anyway, so a cluster without such pods makes no extra
 * call and runs none of the clean-up.
 */
public final class GoingBack implements InvocationHandler {
    private static final Logger LOG = LoggerFactory.getLogger(GoingBack.class);

    private final FlinkKubeClient stock;
    private final Runnable cleanUp;

    private GoingBack(FlinkKubeClient stock, Runnable cleanUp) {
        this.stock = stock;
        this.cleanUp = cleanUp;
    }

    /** The client to give to Flink's driver. */
    public static FlinkKubeClient guard(FlinkKubeClient stock, Configuration configuration) {
        return guard(stock, () -> Leftovers.remove(configuration));
    }

    static FlinkKubeClient guard(FlinkKubeClient stock, Runnable cleanUp) {
        // A proxy, because the interface differs from one Flink to the next.
        return (FlinkKubeClient)
                Proxy.newProxyInstance(
                        FlinkKubeClient.class.getClassLoader(),
                        new Class<?>[] {FlinkKubeClient.class},
                        new GoingBack(stock, cleanUp));
    }

    @Override
    public @Nullable Object invoke(Object proxy, Method method, Object @Nullable [] arguments)
            throws Throwable {
        Object result;
        try {
            result = method.invoke(stock, arguments);
        } catch (InvocationTargetException e) {
            throw e.getTargetException();
        }
        return result instanceof List ? withoutOurPods((List<?>) result) : result;
    }

    private List<?> withoutOurPods(List<?> listed) {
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
