package dev.flinkpool.kube;

import dev.flinkpool.config.NodePool;
import dev.flinkpool.config.PatchStep;
import dev.flinkpool.config.WorkloadKind;
import java.net.HttpURLConnection;
import java.util.HashSet;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.flink.configuration.IllegalConfigurationException;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.KubernetesClientException;

/** Finds out whether a pool's workload can be made, before any TaskManager depends on it. */
public final class PoolTrial {
    private static final int UNPROCESSABLE = 422;

    private final KubeApi api;
    private final Templates templates;
    private final String spec;
    private final String dryRun;
    private final Set<String> passed = new HashSet<>();

    public PoolTrial(KubeApi api, WorkloadKind kind, Templates templates, String spec) {
        this.api = api;
        this.templates = templates;
        this.spec = spec;
        this.dryRun =
                String.format(
                        "/apis/apps/v1/namespaces/%s/%s?dryRun=All&fieldValidation=Strict",
                        api.client().getNamespace(), WorkloadType.of(kind).plural());
    }

    /**
     * Blocks, and creates nothing.
     *
     * @throws IllegalConfigurationException if the pool's tweaks do not fit the pod
     */
    void check(NodePool pool) {
        String workload = templates.name(pool, spec, Set.of());
        if (pool.patches().isEmpty() || passed.contains(workload)) {
            return;
        }
        // Only the API server knows every field and its rules.
        try {
            api.client().raw(dryRun, "POST", templates.build(pool, spec, Set.of()));
        } catch (KubernetesClientException e) {
            if (blamesTheObject(e)) {
                throw new IllegalConfigurationException(
                        "Kubernetes refuses the workload of pool '%s'. Correct %s. %s",
                        pool.name(),
                        pool.patches().stream()
                                .map(PatchStep::origin)
                                .distinct()
                                .collect(Collectors.joining(" or ")),
                        KubeApi.describe(e));
            }
        }
        passed.add(workload);
    }

    /** Not a quota, an outage, a name that is taken, or a webhook that cannot do a dry run. */
    private static boolean blamesTheObject(KubernetesClientException failure) {
        return failure.getCode() == UNPROCESSABLE
                || (failure.getCode() == HttpURLConnection.HTTP_BAD_REQUEST
                        && KubeApi.describe(failure).contains("cannot be handled as"));
    }
}
