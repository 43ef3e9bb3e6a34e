package dev.flinkpool.kube;

import com.google.auto.value.AutoValue;
import java.util.List;

/** One RBAC rule, and what it is for. */
@AutoValue
public abstract class Rule {
    public abstract String apiGroup();

    public abstract String resource();

    public abstract List<String> verbs();

    /** Whether it needs a ClusterRole. */
    public abstract boolean clusterWide();

    /** Completes "It is needed to ...". */
    public abstract String purpose();

    public static Rule inNamespace(
            String apiGroup, String resource, List<String> verbs, String purpose) {
        return new AutoValue_Rule(apiGroup, resource, verbs, false, purpose);
    }

    public static Rule inCluster(
            String apiGroup, String resource, List<String> verbs, String purpose) {
        return new AutoValue_Rule(apiGroup, resource, verbs, true, purpose);
    }

    final Rule withVerbs(List<String> others) {
        return new AutoValue_Rule(apiGroup(), resource(), others, clusterWide(), purpose());
    }

    /** As an item of a Role's {@code rules}. */
    public final String yaml() {
        return String.format(
                "{apiGroups: [\"%s\"], resources: [%s], verbs: [%s]}",
                apiGroup(), resource(), String.join(", ", verbs()));
    }
}
