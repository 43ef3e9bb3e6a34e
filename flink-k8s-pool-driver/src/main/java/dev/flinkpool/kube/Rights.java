package dev.flinkpool.kube;

import dev.flinkpool.config.PoolSettings;
import dev.flinkpool.plan.Notice;
import dev.flinkpool.plan.Reason;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.IllegalConfigurationException;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.authorization.v1.ResourceAttributes;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.authorization.v1.SelfSubjectAccessReview;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.authorization.v1.SelfSubjectAccessReviewSpec;
import org.apache.flink.kubernetes.utils.KubernetesUtils;

/** The rights that the driver needs, and whether it has them. The checks block. */
public final class Rights {
    public static final Rule NODES =
            Rule.inCluster(
                    "",
                    "nodes",
                    List.of("list", "watch"),
                    "act on a spot notice before the pod is evicted, move the TaskManagers of several cordoned nodes in one restart, and find the zone of a cache");

    public static final Rule INTERRUPTIONS =
            Rule.inCluster(
                    "",
                    "events",
                    List.of("list", "watch"),
                    "tell a spot interruption on AWS from Karpenter's routine deletion of a node");
    public static final Rule SHARED_CLAIMS =
            Rule.inNamespace(
                    "",
                    "persistentvolumeclaims",
                    List.of("get"),
                    "hold no pod for a standby that cannot mount its claim");
    public static final Rule BUDGETS =
            Rule.inNamespace(
                    "policy",
                    "poddisruptionbudgets",
                    List.of("list", "watch"),
                    "close a gap in a StatefulSet that blocks drains");

    private final KubeApi api;

    public Rights(KubeApi api) {
        this.api = api;
    }

    /** What the driver cannot start without. */
    public static List<Rule> required(PoolSettings settings, Configuration flinkConfig) {
        List<Rule> rules = new ArrayList<>();
        rules.add(
                Rule.inNamespace(
                        "",
                        "pods",
                        List.of("get", "list", "watch", "patch", "delete"),
                        "admit and release TaskManagers"));
        rules.add(
                Rule.inNamespace(
                        "apps",
                        WorkloadType.of(settings.workload()).plural(),
                        List.of("list", "watch", "create", "patch", "delete"),
                        "scale the TaskManagers' workloads"));
        rules.add(
                Rule.inNamespace(
                        "apps", "deployments", List.of("get"), "find the JobManager's Deployment"));
        if (settings.volume().isPresent()) {
            rules.add(
                    Rule.inNamespace(
                            "",
                            "persistentvolumeclaims",
                            List.of("get", "delete"),
                            "replace a volume that cannot follow its TaskManager"));
        }
        if (KubernetesUtils.isHostNetwork(flinkConfig)) {
            rules.add(
                    Rule.inNamespace(
                            "",
                            "services",
                            List.of("get", "update"),
                            "point the services at the host's ports"));
        }
        rules.addAll(LivePools.rights(settings));
        return rules;
    }

    /**
     * Stops the start unless all these rights are there.
     *
     * @throws IllegalConfigurationException with each rule that is missing
     */
    public void require(List<Rule> rules) {
        String missing =
                rules.stream()
                        .flatMap(rule -> missingPart(rule).stream())
                        .map(rule -> "\n  " + advice(rule))
                        .collect(Collectors.joining());
        if (!missing.isEmpty()) {
            throw new IllegalConfigurationException(
                    "The JobManager's service account lacks rights that flink-k8s-pool needs."
                            + missing);
        }
    }

    /** Whether an optional right is there. If not, it says so; ask once. */
    public boolean has(Rule rule) {
        Optional<Rule> missing = missingPart(rule);
        missing.ifPresent(
                part ->
                        api.announce(
                                Notice.of(
                                        Reason.MISSING_RIGHT,
                                        "An optional feature is off. " + advice(part))));
        return missing.isEmpty();
    }

    private String advice(Rule rule) {
        String role =
                rule.clusterWide()
                        ? "a ClusterRole"
                        : "its Role in namespace '" + api.client().getNamespace() + "'";
        return "To " + rule.purpose() + ", add this rule to " + role + ": " + rule.yaml();
    }

    private Optional<Rule> missingPart(Rule rule) {
        List<String> denied =
                rule.verbs().stream()
                        .filter(verb -> !allows(rule, verb))
                        .collect(Collectors.toList());
        return denied.isEmpty() ? Optional.empty() : Optional.of(rule.withVerbs(denied));
    }

    private boolean allows(Rule rule, String verb) {
        ResourceAttributes attributes = new ResourceAttributes();
        attributes.setGroup(rule.apiGroup());
        attributes.setResource(rule.resource());
        attributes.setVerb(verb);
        attributes.setNamespace(rule.scope(api.client().getNamespace()));
        rule.names().forEach(attributes::setName);
        SelfSubjectAccessReviewSpec spec = new SelfSubjectAccessReviewSpec();
        spec.setResourceAttributes(attributes);
        SelfSubjectAccessReview review = new SelfSubjectAccessReview();
        review.setSpec(spec);
        return api.client()
                .authorization()
                .v1()
                .selfSubjectAccessReview()
                .create(review)
                .getStatus()
                .getAllowed();
    }
}
