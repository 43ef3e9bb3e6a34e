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

    /** Empty for the Flink cluster's own namespace. */
    public abstract String namespace();

    /** Empty for every object of the resource. */
    public abstract List<String> names();

    public static Rule inNamespace(
            String apiGroup, String resource, List<String> verbs, String purpose) {
        return new AutoValue_Rule(apiGroup, resource, verbs, false, purpose, "", List.of());
    }

    public static Rule inCluster(
            String apiGroup, String resource, List<String> verbs, String purpose) {
        return new AutoValue_Rule(apiGroup, resource, verbs, true, purpose, "", List.of());
    }

    final Rule withVerbs(List<String> others) {
        return new AutoValue_Rule(
                apiGroup(), resource(), others, clusterWide(), purpose(), namespace(), names());
    }

    public final Rule onObject(String itsNamespace, String name) {
        return new AutoValue_Rule(
                apiGroup(), resource(), verbs(), false, purpose(), itsNamespace, List.of(name));
    }

    /** Where the rule must be granted. Empty if that is the whole cluster. */
    public final String scope(String ownNamespace) {
        return clusterWide() ? "" : namespace().isEmpty() ? ownNamespace : namespace();
    }

    /** As an item of a Role's {@code rules}. */
    public final String yaml() {
        return String.format(
                "{apiGroups: [\"%s\"], resources: [%s], %sverbs: [%s]}",
                apiGroup(),
                resource(),
                names().isEmpty() ? "" : "resourceNames: " + names() + ", ",
                String.join(", ", verbs()));
    }
}
