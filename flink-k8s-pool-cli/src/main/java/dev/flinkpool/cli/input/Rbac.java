package dev.flinkpool.cli.input;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;

import dev.flinkpool.config.PoolSettings;
import dev.flinkpool.config.WorkloadKind;
import dev.flinkpool.kube.AgentMap;
import dev.flinkpool.kube.Rights;
import dev.flinkpool.kube.Rule;
import dev.flinkpool.kube.StatusMap;
import dev.flinkpool.observe.KubernetesEvents;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.flink.configuration.HighAvailabilityOptions;
import org.apache.flink.kubernetes.configuration.KubernetesConfigOptions;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.HasMetadata;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.ObjectMeta;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.ObjectMetaBuilder;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.ServiceAccountBuilder;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.rbac.ClusterRoleBindingBuilder;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.rbac.ClusterRoleBuilder;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.rbac.PolicyRule;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.rbac.PolicyRuleBuilder;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.rbac.RoleBindingBuilder;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.rbac.RoleBuilder;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.rbac.RoleRef;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.rbac.RoleRefBuilder;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.rbac.Subject;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.rbac.SubjectBuilder;
import org.jspecify.annotations.Nullable;

/** All that a JobManager's service account needs: for the driver, and for Flink itself. */
public final class Rbac {
    private static final String GROUP = "rbac.authorization.k8s.io";

    private final Blueprint blueprint;
    private final PoolSettings settings;

    public Rbac(Blueprint blueprint) {
        this.blueprint = blueprint;
        this.settings = blueprint.settings().orElseThrow();
    }

    public List<Rule> required() {
        List<Rule> rules = new ArrayList<>(Rights.required(settings, blueprint.flinkConfig()));

        // Not HighAvailabilityMode: the type may be the name of Kubernetes' factory class.
        if (blueprint
                .flinkConfig()
                .get(HighAvailabilityOptions.HA_MODE)
                .toLowerCase(Locale.ROOT)
                .contains("kubernetes")) {
            rules.add(
                    Rule.inNamespace(
                            "",
                            "configmaps",
                            List.of("get", "list", "watch", "create", "update", "patch", "delete"),
                            "run Flink's Kubernetes high availability"));
        }
        settings.cache().profileName().map(FluidRights::toReadProfile).ifPresent(rules::add);
        return rules;
    }

    /** Without one of these the cluster runs, on most API servers. */
    public List<Rule> optional() {
        List<Rule> rules = new ArrayList<>(List.of(StatusMap.RIGHT, KubernetesEvents.RIGHT));
        rules.add(
                Rule.inNamespace(
                        "apps",
                        "deployments",
                        List.of("delete"),
                        "delete the cluster when its application ends"));
        rules.add(
                Rule.inNamespace(
                        "apps",
                        "deployments/finalizers",
                        List.of("update"),
                        "start any TaskManager where the API server enforces owner references, as OpenShift's does"));
        if (settings.agentEnabled()) {
            rules.add(AgentMap.RIGHT);
        }
        if (settings.workload() == WorkloadKind.STATEFULSET) {
            rules.add(
                    Rule.inNamespace(
                            "",
                            "events",
                            List.of("list"),
                            "say why a StatefulSet's pod was refused"));
        }
        if (settings.workload() == WorkloadKind.REPLICASET) {
            rules.add(
                    Rule.inNamespace(
                            "apps",
                            "replicasets/finalizers",
                            List.of("update"),
                            "make a deletion in the foreground wait for the TaskManagers"));
        }
        if (settings.handoverEnabled()) {
            rules.add(Rights.INTERRUPTIONS);
            if (settings.workload() == WorkloadKind.STATEFULSET) {
                rules.add(Rights.BUDGETS);
            }
        }
        boolean fluid = blueprint.mayUseDatasets();
        if (fluid) {
            rules.addAll(FluidRights.toFindDatasets());
        }
        if (settings.handoverEnabled() || fluid || !settings.cache().nodeSelector().isEmpty()) {
            rules.add(Rights.NODES);
        }
        return rules;
    }

    public List<HasMetadata> objects() {
        String account = blueprint.serviceAccount();
        String namespace = blueprint.namespace();
        // Named for the cluster, so that applying one configuration's takes no right from another.
        String name =
                "flink-pool-" + blueprint.flinkConfig().get(KubernetesConfigOptions.CLUSTER_ID);
        Subject subject =
                new SubjectBuilder()
                        .withKind("ServiceAccount")
                        .withName(account)
                        .withNamespace(namespace)
                        .build();
        List<HasMetadata> objects = new ArrayList<>();
        objects.add(new ServiceAccountBuilder().withMetadata(metadata(account, namespace)).build());
        Map<String, List<Rule>> byScope =
                Stream.concat(required().stream(), optional().stream())
                        .collect(
                                groupingBy(
                                        rule -> rule.scope(namespace),
                                        LinkedHashMap::new,
                                        toList()));
        byScope.forEach(
                (scope, rules) -> {
                    // Elsewhere, a cluster of this id in another namespace may have a Role too.
                    String unique = scope.equals(namespace) ? name : name + "." + namespace;
                    objects.addAll(
                            scope.isEmpty()
                                    ? clusterRole(unique, policy(rules), subject)
                                    : role(unique, scope, policy(rules), subject));
                });
        return objects;
    }

    private static List<HasMetadata> role(
            String name, String namespace, List<PolicyRule> rules, Subject subject) {
        return List.of(
                new RoleBuilder().withMetadata(metadata(name, namespace)).withRules(rules).build(),
                new RoleBindingBuilder()
                        .withMetadata(metadata(name, namespace))
                        .withRoleRef(reference("Role", name))
                        .withSubjects(subject)
                        .build());
    }

    private static List<HasMetadata> clusterRole(
            String name, List<PolicyRule> rules, Subject subject) {
        return List.of(
                new ClusterRoleBuilder()
                        .withMetadata(metadata(name, null))
                        .withRules(rules)
                        .build(),
                new ClusterRoleBindingBuilder()
                        .withMetadata(metadata(name, null))
                        .withRoleRef(reference("ClusterRole", name))
                        .withSubjects(subject)
                        .build());
    }

    /** One rule for each resource, or named object. */
    private static List<PolicyRule> policy(List<Rule> rules) {
        Map<List<Object>, PolicyRule> byTarget = new LinkedHashMap<>();
        for (Rule rule : rules) {
            PolicyRule merged =
                    byTarget.computeIfAbsent(
                            List.of(rule.apiGroup(), rule.resource(), rule.names()),
                            first ->
                                    new PolicyRuleBuilder()
                                            .withApiGroups(rule.apiGroup())
                                            .withResources(rule.resource())
                                            .withResourceNames(rule.names())
                                            .build());
            Set<String> verbs = new LinkedHashSet<>(merged.getVerbs());
            verbs.addAll(rule.verbs());
            merged.setVerbs(List.copyOf(verbs));
        }
        return List.copyOf(byTarget.values());
    }

    private static RoleRef reference(String kind, String name) {
        return new RoleRefBuilder().withApiGroup(GROUP).withKind(kind).withName(name).build();
    }

    private static ObjectMeta metadata(String name, @Nullable String namespace) {
        return new ObjectMetaBuilder().withName(name).withNamespace(namespace).build();
    }
}
