package dev.flinkpool.cli.check;

import dev.flinkpool.cli.input.SideBySide;
import dev.flinkpool.kube.Rule;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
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
        Map<String, List<Rule>> missing = new LinkedHashMap<>();
        List<Boolean> granted =
                SideBySide.map(
                        rules, rule -> rule.verbs().stream().allMatch(verb -> allows(rule, verb)));
        for (int index = 0; index < rules.size(); index++) {
            Rule rule = rules.get(index);
            if (!granted.get(index)) {
                missing.computeIfAbsent(rule.purpose(), first -> new ArrayList<>()).add(rule);
            }
        }
        List<Finding> findings = new ArrayList<>();
        missing.values().forEach(same -> findings.add(new Finding(level, TOPIC, advice(same))));
        String which = level == Finding.Level.FAIL ? "required" : "optional";
        return findings.isEmpty()
                ? List.of(
                        Finding.ok(
                                TOPIC,
                                "Service account '" + account + "' has every " + which + " right."))
                : findings;
    }

    private String advice(List<Rule> ofOnePurpose) {
        Rule first = ofOnePurpose.get(0);
        return String.format(
                "To %s, add %s to a %s of service account '%s'%s: %s",
                first.purpose(),
                ofOnePurpose.size() == 1 ? "this rule" : "these rules",
                first.clusterWide() ? "ClusterRole" : "Role",
                account,
                first.namespace().isEmpty() ? "" : ", in namespace '" + first.namespace() + "'",
                ofOnePurpose.stream().map(Rule::yaml).collect(Collectors.joining(", ")));
    }

    private boolean allows(Rule rule, String verb) {
        String namespace = client.getNamespace();
        String[] resource = rule.resource().split("/", 2);
        ResourceAttributes attributes = new ResourceAttributes();
        attributes.setGroup(rule.apiGroup());
        attributes.setResource(resource[0]);
        attributes.setSubresource(resource.length > 1 ? resource[1] : "");
        attributes.setVerb(verb);
        attributes.setNamespace(rule.scope(namespace));
        rule.names().forEach(attributes::setName);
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
                .inNamespace(rule.scope(namespace))
                .create(review)
                .getStatus()
                .getAllowed();
    }
}
