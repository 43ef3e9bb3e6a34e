package dev.flinkpool.cli;

import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.policy.v1.PodDisruptionBudget;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.utils.KubernetesSerialization;

/** Kubernetes objects for tests, written as users would see them. */
public final class Yaml {
    /** Each new one takes long to learn the model. */
    static final KubernetesSerialization SERIALIZATION = new KubernetesSerialization();

    private Yaml() {}

    public static <T> T as(Class<T> type, String template, Object... values) {
        return SERIALIZATION.unmarshal(template.formatted(values), type);
    }

    public static PodDisruptionBudget budget(String name, String spec) {
        return as(
                PodDisruptionBudget.class,
                "metadata: {name: %s, namespace: shop}\nspec: {%s}\nstatus: {disruptionsAllowed: 0}",
                name,
                spec);
    }
}
