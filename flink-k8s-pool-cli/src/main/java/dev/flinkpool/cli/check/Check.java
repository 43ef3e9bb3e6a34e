package dev.flinkpool.cli.check;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toList;

import dev.flinkpool.cli.input.Blueprint;
import dev.flinkpool.cli.input.Input;
import dev.flinkpool.cli.input.JobManagerRest;
import dev.flinkpool.cli.input.Rbac;
import dev.flinkpool.cli.input.StoredInput;
import dev.flinkpool.cli.report.Exit;
import dev.flinkpool.cli.report.Report;
import dev.flinkpool.cli.report.Table;
import dev.flinkpool.config.CacheSettings;
import dev.flinkpool.config.NodePool;
import dev.flinkpool.config.NodePoolObject;
import dev.flinkpool.config.PoolCatalog;
import dev.flinkpool.config.PoolSettings;
import dev.flinkpool.kube.KubeApi;
import dev.flinkpool.kube.ServerVersion;
import java.net.HttpURLConnection;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.apache.flink.configuration.IllegalConfigurationException;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.ConfigMap;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.KubernetesClient;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.KubernetesClientException;

/** Tests a live namespace for a configuration. It only reads, and asks for dry runs. */
public final class Check implements Report {

    private static final String OPEN_YURT = "apps.openyurt.io/v1beta1";

    private final KubernetesClient client;
    private final Blueprint blueprint;
    private final List<Finding> findings = new ArrayList<>();
    private List<NodePool> pools = List.of();
    private List<Estimate> estimates = List.of();

    public Check(KubernetesClient client, Blueprint blueprint) {
        this(client, blueprint, List.of());
    }

    /** Checks a cluster by what is stored for it, or by the local input if it does not run. */
    public static Check ofCluster(
            KubernetesClient client, String id, Input local, Map<String, String> overrides) {
        Optional<Input> stored = Optional.empty();
        Finding origin;
        try {
            stored = StoredInput.read(client, id, overrides);
            origin =
                    Finding.ok(
                            "configuration",
                            stored.isPresent()
                                    ? "It is that of the running cluster '"
                                            + id
                                            + "', with its pod templates."
                                    : "It is the local one, since no cluster '" + id + "' runs.");
        } catch (KubernetesClientException e) {
            if (e.getCode() != HttpURLConnection.HTTP_FORBIDDEN) {
                throw e;
            }
            origin =
                    Finding.untested(
                            "configuration",
                            "the cluster's own, so the local one is used. " + KubeApi.describe(e));
        }
        return new Check(client, new Blueprint(stored.orElse(local)), List.of(origin));
    }

    private Check(KubernetesClient client, Blueprint blueprint, List<Finding> ofTheInput) {
        this.client = client;
        this.blueprint = blueprint;
        findings.add(
                new ServerVersion(client)
                        .problem()
                        .map(problem -> Finding.fail("version", problem))
                        .orElseGet(
                                () ->
                                        Finding.ok(
                                                "version",
                                                "Kubernetes "
                                                        + JobManagerRest.get(client, "/version")
                                                                .path("gitVersion")
                                                                .asText()
                                                        + ".")));
        findings.addAll(ofTheInput);
        blueprint
                .warnings()
                .forEach(warning -> findings.add(Finding.warn("configuration", warning)));
        blueprint
                .settings()
                .ifPresentOrElse(
                        this::checkAll,
                        () ->
                                findings.add(
                                        Finding.fail(
                                                "configuration",
                                                "There is nothing to check. Pass -Dkubernetes.pool.workload=replicaset, or --file.")));
    }

    private void checkAll(PoolSettings settings) {
        // The JobManager is slow to answer, so it is asked meanwhile.
        Optional<FlinkImage> image = FlinkImage.of(blueprint.input());
        CompletableFuture<RunningCluster> running =
                CompletableFuture.supplyAsync(
                        () -> RunningCluster.read(client, blueprint.flinkConfig(), image));
        CompletableFuture<List<Finding>> estimated = running.thenApply(this::estimate);

        Rbac rbac = new Rbac(blueprint);
        AccountRights rights = new AccountRights(client, blueprint.serviceAccount());
        attempt("account", this::account);
        attempt("rights", () -> rights.check(rbac.required(), Finding.Level.FAIL));
        attempt("rights", () -> rights.check(rbac.optional(), Finding.Level.WARN));
        pools = settings.pools();
        attempt("crd", () -> customResources(settings));
        attempt("pools", () -> resolvePools(settings));
        TaskManagerPods pods = new TaskManagerPods(client, blueprint, pools);
        attempt("workload", pods::workloads);
        attempt("pod", pods::admission);
        attempt(Placement.STANDBY, pods::claims);
        attempt(Placement.NODES, pods::placement);
        attempt("quota", pods::quotas);
        attempt("budget", pods::budgets);
        findings.addAll(EvictionCost.check(client, blueprint, settings, running.join()));
        findings.addAll(estimated.join());
    }

    private List<Finding> estimate(RunningCluster running) {
        try {
            estimates = Estimates.read(client, blueprint, running);
            return List.of();
        } catch (KubernetesClientException e) {
            return List.of(Finding.warn("estimate", "Not tested: " + KubeApi.describe(e)));
        }
    }

    /** What the user may not read is reported as untested, never as fine. */
    private void attempt(String topic, Supplier<List<Finding>> check) {
        try {
            findings.addAll(check.get());
        } catch (IllegalConfigurationException e) {
            String.valueOf(e.getMessage())
                    .lines()
                    .forEach(fault -> findings.add(Finding.fail(topic, fault)));
        } catch (KubernetesClientException e) {
            if (e.getCode() != HttpURLConnection.HTTP_FORBIDDEN
                    && e.getCode() != HttpURLConnection.HTTP_NOT_FOUND) {
                throw e;
            }
            findings.add(
                    topic.equals("pod")
                            ? Finding.untested(topic, KubeApi.describe(e))
                            : Finding.warn(topic, "Not tested: " + KubeApi.describe(e)));
        }
    }

    private List<Finding> account() {
        String subject = "Service account '" + blueprint.serviceAccount() + "' ";
        String where = " in namespace '" + blueprint.namespace() + "'.";
        return List.of(
                client.serviceAccounts().withName(blueprint.serviceAccount()).get() == null
                        ? Finding.fail(
                                "account",
                                subject
                                        + "does not exist"
                                        + where
                                        + " `flink-pool preview --rbac` prints it.")
                        : Finding.ok("account", subject + "exists" + where));
    }

    private List<Finding> customResources(PoolSettings settings) {
        List<Finding> found = new ArrayList<>();
        if (settings.catalog().needsNodePoolObjects()) {
            found.add(
                    served(
                            OPEN_YURT,
                            "NodePool",
                            "Install OpenYurt, or name the pools in kubernetes.pool.node-pools."));
        }
        if (!settings.cache().datasets().isEmpty()) {
            found.add(
                    served(
                            "data.fluid.io/v1alpha1",
                            "Dataset",
                            "Install Fluid, or use " + CacheSettings.NODE_SELECTOR_KEY + "."));
        }
        if (blueprint.isForOperator()) {
            found.add(
                    served(
                            "flink.apache.org/v1beta1",
                            "FlinkDeployment",
                            "Install the Flink Kubernetes Operator."));
        }
        return found.isEmpty() ? List.of(Finding.ok("crd", "None is needed.")) : found;
    }

    private Finding served(String apiVersion, String kind, String fix) {
        return JobManagerRest.get(client, "/apis/" + apiVersion)
                        .path("resources")
                        .findValuesAsText("kind")
                        .contains(kind)
                ? Finding.ok("crd", apiVersion + " " + kind + " is served.")
                : Finding.fail("crd", apiVersion + " " + kind + " is not served. " + fix);
    }

    private List<Finding> resolvePools(PoolSettings settings) {
        PoolCatalog catalog = settings.catalog();
        if (settings.configMap().isPresent()) {
            ConfigMap live = client.configMaps().withName(settings.configMap().get()).get();
            if (live == null) {
                return List.of(
                        Finding.fail(
                                "pools",
                                "kubernetes.pool.config-map is '"
                                        + settings.configMap().get()
                                        + "', which does not exist. Create it."));
            }
            catalog = catalog.overlaidWith(live.getData());
        }
        List<NodePoolObject> objects = new ArrayList<>();
        if (catalog.needsNodePoolObjects()) {
            JobManagerRest.get(client, "/apis/" + OPEN_YURT + "/nodepools")
                    .path("items")
                    .forEach(item -> objects.add(NodePoolObject.of(item)));
        }
        pools = catalog.resolve(objects);
        return List.of(
                pools.isEmpty()
                        ? Finding.fail(
                                "pools",
                                "No pool is listed or selected, so no TaskManager can start.")
                        : Finding.ok(
                                "pools",
                                pools.stream()
                                        .map(NodePool::name)
                                        .collect(joining(", ", "In order: ", "."))));
    }

    @Override
    public Exit exit() {
        return findings.stream().anyMatch(finding -> finding.level == Finding.Level.FAIL)
                ? Exit.PROBLEM
                : Exit.OK;
    }

    @Override
    public String text() {
        return table().text()
                + estimates.stream().map(estimate -> "\n" + estimate.text()).collect(joining())
                + "\n"
                + new Answer(findings).text();
    }

    @Override
    public Map<String, Object> json() {
        return Map.of(
                "namespace",
                blueprint.namespace(),
                "passed",
                exit() == Exit.OK,
                "checks",
                table().json(),
                "eviction",
                new Answer(findings).json(),
                "estimates",
                estimates.stream().map(Estimate::json).collect(toList()));
    }

    private Table table() {
        Table table = new Table("result", "check", "detail");
        findings.forEach(
                finding ->
                        table.add(
                                finding.level.name().toLowerCase(Locale.ROOT),
                                finding.topic,
                                finding.message));
        return table;
    }
}
