package dev.flinkpool.cli.check;

import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpool.cli.Yaml;
import dev.flinkpool.cli.input.Blueprint;
import java.util.List;
import java.util.Map;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.HasMetadata;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.PodSpec;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.ResourceQuota;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.apps.Deployment;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Quotas and disruption budgets, as {@code check} judges them. */
class ObstaclesTest {
    private static final List<Map<String, String>> PODS =
            List.of(Map.of("app", "orders", "component", "taskmanager"));
    private static final List<HasMetadata> WORKLOADS =
            List.of(
                    Yaml.as(
                            Deployment.class,
                            """
                            spec:
                              template:
                                spec:
                                  initContainers:
                                    - {restartPolicy: Always, resources: {requests: {cpu: 250m}}}
                                    - {resources: {requests: {cpu: 500m}}}
                                  containers:
                                    - resources: {requests: {cpu: 750m}, limits: {cpu: 2, memory: 2Gi}}
                            """));

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            textBlock =
                    """
                    selector: {}, maxUnavailable: 0                          | false | WARN | never allows
                    selector: {}, minAvailable: 100%                         | false | WARN | never allows
                    selector: {}, maxUnavailable: 1                          | false | OK   | allows evictions
                    selector: {}, maxUnavailable: 1                          | true  | WARN | parked pods
                    selector: {}, minAvailable: 3                            | true  | WARN | no more than 3
                    maxUnavailable: 0                                        | false | OK   | No disruption budget
                    selector: {matchLabels: {app: other}}, maxUnavailable: 0 | false | OK   | No disruption budget
                    selector: {matchExpressions: [{key: app, operator: Exists}]}, maxUnavailable: 0% | false | WARN | never allows
                    """)
    void judgesABudget(String spec, boolean parksPods, Finding.Level level, String message) {
        assertThat(Budgets.check(PODS, List.of(Yaml.budget("guard", spec)), parksPods))
                .singleElement()
                .asString()
                .startsWith(level.name())
                .contains(message);
    }

    @Test
    void twoBudgetsOverOnePodBreakEviction() {
        String spec = "selector: {}, maxUnavailable: 1";

        assertThat(
                        Budgets.check(
                                PODS,
                                List.of(Yaml.budget("a", spec), Yaml.budget("b", spec)),
                                false))
                .first()
                .asString()
                .contains("WARN", "a and b");
    }

    @ParameterizedTest
    @CsvSource({
        "requests.cpu,           4,   2,     0, false, OK",
        "requests.cpu,           4,   2001m, 0, false, WARN",
        "cpu,                    4,   3001m, 0, false, FAIL",
        "cpu,                    4,   3,     0, true,  OK",
        "cpu,                    4,   4,     0, true,  WARN",
        "limits.cpu,             4,   3,     0, false, FAIL",
        "requests.memory,        4Gi, 3Gi,   0, false, FAIL",
        "pods,                   10,  0,     9, false, OK",
        "pods,                   10,  0,     10, false, WARN",
        "count/replicasets.apps, 1,   1,     0, false, FAIL",
        "count/statefulsets.apps, 0,  0,     0, false, OK",
        "services,               1,   2,     0, false, OK"
    })
    void judgesAQuota(
            String resource,
            String hard,
            String used,
            int reserve,
            boolean running,
            Finding.Level level) {
        ResourceQuota quota =
                Yaml.as(
                        ResourceQuota.class,
                        "metadata: {name: team}\nspec: {hard: {%1$s: '%2$s'}}\nstatus: {used: {%1$s: '%3$s'}}",
                        resource,
                        hard,
                        used);

        List<PodSpec> pods = List.of(Blueprint.podOf(WORKLOADS.get(0)).getSpec());

        assertThat(Quotas.check(List.of(quota), WORKLOADS, pods, reserve, running))
                .singleElement()
                .asString()
                .startsWith(level.name())
                .contains("team");
    }
}
