package dev.flinkpool.e2e.controlplane;

import static dev.flinkpool.e2e.Patience.eventually;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.KubernetesClient;

/** What a platform team may have put on a namespace. */
enum NamespacePolicy {
    NONE(""),
    BASELINE(podSecurity("baseline")),
    RESTRICTED(podSecurity("restricted")),
    HALF_A_CPU(object("LimitRange", "limits: [{type: Container, max: {cpu: 500m}}]")),
    QUOTA_OF_TWO_CPUS(object("ResourceQuota", "hard: {requests.cpu: 2}")),
    TEAM_LABEL(
            """
            apiVersion: admissionregistration.k8s.io/v1
            kind: ValidatingAdmissionPolicy
            metadata: {name: NAMESPACE}
            spec:
              matchConstraints:
                namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: NAMESPACE}}
                resourceRules: [{apiGroups: [''], apiVersions: [v1], operations: [CREATE], resources: [pods]}]
              validations: [{expression: "has(object.metadata.labels) && 'team' in object.metadata.labels"}]
            ---
            apiVersion: admissionregistration.k8s.io/v1
            kind: ValidatingAdmissionPolicyBinding
            metadata: {name: NAMESPACE}
            spec: {policyName: NAMESPACE, validationActions: [Deny]}
            """);

    private static final String REFUSED_BY_ALL =
            """
            apiVersion: v1
            kind: Pod
            metadata: {name: probe}
            spec:
              serviceAccountName: flink
              hostPID: true
              containers: [{name: a, image: a, resources: {limits: {cpu: 100}}}]
            """;

    private final String objects;

    NamespacePolicy(String objects) {
        this.objects = objects;
    }

    /** Returns once the API server enforces it. */
    void applyTo(FlinkCluster cluster) {
        if (this == NONE) {
            return;
        }
        KubernetesClient client = cluster.client();
        client.resourceList(objects.replace("NAMESPACE", cluster.namespace()))
                .items()
                .forEach(item -> client.resource(item).serverSideApply());
        eventually()
                .untilAsserted(
                        () ->
                                assertThatThrownBy(
                                                () ->
                                                        client.resource(REFUSED_BY_ALL)
                                                                .dryRun()
                                                                .create())
                                        .hasMessageMatching(
                                                "(?s).*(PodSecurity|maximum cpu|exceeded quota|denied request).*"));
    }

    private static String podSecurity(String level) {
        return "apiVersion: v1\nkind: Namespace\nmetadata: {name: NAMESPACE, labels: {pod-security.kubernetes.io/enforce: "
                + level
                + "}}";
    }

    private static String object(String kind, String spec) {
        return "apiVersion: v1\nkind: %s\nmetadata: {name: policy}\nspec: {%s}"
                .formatted(kind, spec);
    }
}
