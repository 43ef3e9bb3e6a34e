package dev.flinkpool.cli;

import dev.flinkpool.kube.Rule;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.authorization.v1.LocalSubjectAccessReview;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.authorization.v1.ResourceAttributes;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.authorization.v1.SubjectAccessReview;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.authorization.v1.SubjectAccessReviewSpec;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.KubernetesClient;

/** Asks the API server what the JobManager's service account may do. */
final class AccountRights {
    private static final String TOPIC = "rights";

    private final KubernetesClient client;
    private final String account;

    AccountRights(KubernetesClient client, String account) {
        this.client = client;
        this.account = account;
    }

    /** {@code level} is how bad it is if a rule is missing. */
    List<Finding> check(List<Rule> rules, Finding.Level level) {
        List<Finding> findings = new ArrayList<>();
        for (Rule rule : rules) {
            if (!rule.verbs().stream().allMatch(verb -> allows(rule, verb))) {
                findings.add(
                        new Finding(
                                level,
                                TOPIC,
                                String.format(
                                        "To %s, add this rule to a %s of service account '%s': %s",
                                        rule.purpose(),
                                        rule.clusterWide() ? "ClusterRole" : "Role",
                                        account,
                                        rule.yaml())));
            }
        }
        String which = level == Finding.Level.FAIL ? "required" : "optional";
        return findings.isEmpty()
                ? List.of(
                        Finding.ok(
                                TOPIC,
                                "Service account '" + account + "' has every " + which + " right."))
                : findings;
    }

    private boolean allows(Rule rule, String verb) {
        String namespace = client.getNamespace();
        String[] resource = rule.resource().split("/", 2);
        ResourceAttributes attributes = new ResourceAttributes();
        attributes.setGroup(rule.apiGroup());
        attributes.setResource(resource[0]);
        attributes.setSubresource(resource.length > 1 ? resource[1] : "");
        attributes.setVerb(verb);
        attributes.setNamespace(rule.clusterWide() ? "" : namespace);
        SubjectAccessReviewSpec spec = new SubjectAccessReviewSpec();
        spec.setResourceAttributes(attributes);
        spec.setUser("system:serviceaccount:" + namespace + ":" + account);
        spec.setGroups(
                List.of(
                        "system:authenticated",
                        "system:serviceaccounts",
                        "system:serviceaccounts:" + namespace));
        if (rule.clusterWide()) {
            SubjectAccessReview review = new SubjectAccessReview();
            review.setSpec(spec);
            return client.authorization()
                    .v1()
                    .subjectAccessReview()
                    .create(review)
                    .getStatus()
                    .getAllowed();
        }
        // A namespace's admin may ask this kind, and not the other.
        LocalSubjectAccessReview review = new LocalSubjectAccessReview();
        review.setSpec(spec);
        return client.authorization()
                .v1()
                .localSubjectAccessReview()
                .inNamespace(namespace)
                .create(review)
                .getStatus()
                .getAllowed();
    }
}
