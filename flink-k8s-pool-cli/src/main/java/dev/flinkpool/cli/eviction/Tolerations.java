package dev.flinkpool.cli.eviction;

import java.util.List;
import java.util.Objects;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Taint;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Toleration;

/** Tolerations, as Kubernetes reads them. */
public final class Tolerations {
    private Tolerations() {}

    public static boolean cover(List<Toleration> tolerations, Taint taint) {
        for (Toleration toleration : tolerations) {
            String key = Objects.toString(toleration.getKey(), "");
            String effect = Objects.toString(toleration.getEffect(), "");
            if ((key.isEmpty() || key.equals(taint.getKey()))
                    && (effect.isEmpty() || effect.equals(taint.getEffect()))
                    && ("Exists".equals(toleration.getOperator())
                            || Objects.toString(toleration.getValue(), "")
                                    .equals(Objects.toString(taint.getValue(), "")))) {
                return true;
            }
        }
        return false;
    }
}
