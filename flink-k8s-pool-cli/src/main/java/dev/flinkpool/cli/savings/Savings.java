package dev.flinkpool.cli.savings;

import dev.flinkpool.cli.eviction.Autoscaler;
import dev.flinkpool.cli.eviction.EvictionRules;
import dev.flinkpool.cli.eviction.Stage;
import dev.flinkpool.cli.eviction.Survey;
import dev.flinkpool.cli.input.SideBySide;
import dev.flinkpool.cli.report.Exit;
import dev.flinkpool.cli.report.Report;
import dev.flinkpool.cli.report.Table;
import dev.flinkpool.cli.scheduling.Host;
import dev.flinkpool.cli.scheduling.Tenant;
import dev.flinkpool.kube.KubeApi;
import dev.flinkpool.pod.Marks;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentSkipListMap;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.ConfigMap;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Pod;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.KubernetesClient;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.KubernetesClientException;

/** The nodes that an autoscaler could give back, and what each Flink cluster does to prevent it. */
public final class Savings implements Report {
    private static final String ONLY_FLINK = "held-only-by-flink";
    private static final String ALL = "all";
    private static final List<String> LEFT_OUT =
            List.of(
                    "Node groups and their minimum sizes, prices, the threshold for GPUs, and Karpenter's swaps for smaller nodes.",
                    "The scheduler's own choices. The model packs pods, so other nodes, or fewer, may go.",
                    "Pending pods, host ports, spread constraints and local PersistentVolumes. A pod with a claim keeps its zone.",
                    "What a stock job sets in its code or submits to a session, and the size of its state.");

    private final double threshold;
    private final Map<String, Host> hosts = new TreeMap<>();
    private final Map<String, JobSavings> jobs = new TreeMap<>();
    private final List<String> notes;
    private final Table totals = new Table("group", "nodes", "cpus", "memoryGib");
    private final Table nodes =
            new Table(
                    "node",
                    "cpus",
                    "memoryGib",
                    "usedPercent",
                    "givenBack",
                    "heldBy",
                    "autoscaler",
                    "staysBecause");

    /**
     * @param threshold the share of a node that must not be reached if it is to go
     */
    public Savings(KubernetesClient client, double threshold) {
        this.threshold = threshold;
        Survey survey = new Survey(client);
        EvictionRules rules = survey.rules();
        Map<String, ConfigMap> configs = survey.configMaps(Survey.NATIVE_FLINK);
        survey.nodes(node -> hosts.put(node.getMetadata().getName(), new Host(node)));
        // Each page of pods is boiled down as it comes, so that they need not all fit in memory.
        survey.require(Survey.PODS, client.pods(), Map.of(), pod -> add(pod, rules, configs));
        Map<String, ConfigMap> statuses = survey.configMaps(Map.of(Marks.STATUS_LABEL, "true"));
        notes = new ArrayList<>(survey.notes());
        countSlots(statuses, client);
        if (survey.sawAll(Survey.NODES) && survey.sawAll(Survey.PODS)) {
            judgeNodes();
        } else {
            notes.add(
                    "No node is judged, since that needs the right to list all nodes and all pods.");
        }
    }

    private void countSlots(Map<String, ConfigMap> statuses, KubernetesClient client) {
        Map<String, String> silent = new ConcurrentSkipListMap<>();
        SideBySide.map(
                jobs.entrySet(),
                job -> {
                    try {
                        job.getValue().countSlots(statuses, client);
                    } catch (KubernetesClientException e) {
                        silent.put(job.getKey(), KubeApi.describe(e));
                    }
                    return job;
                });
        silent.entrySet().stream()
                .findFirst()
                .ifPresent(
                        first ->
                                notes.add(
                                        String.format(
                                                "Clusters that did not tell their free slots: %s. For %s: %s",
                                                silent.size(),
                                                first.getKey(),
                                                Table.oneLine(first.getValue()))));
    }

    private void add(Pod pod, EvictionRules rules, Map<String, ConfigMap> configs) {
        Host host = hosts.get(Objects.toString(pod.getSpec().getNodeName(), ""));
        Autoscaler autoscaler = host == null ? Autoscaler.EITHER : host.autoscaler;
        if (!EvictionRules.isResident(pod)) {
            return;
        }
        Tenant tenant = new Tenant(pod);
        if (tenant.labels.entrySet().containsAll(Survey.NATIVE_FLINK.entrySet())) {
            tenant.cluster = Survey.clusterOf(pod);
            tenant.stage =
                    jobs.computeIfAbsent(tenant.cluster, key -> new JobSavings(pod, configs))
                            .add(pod, tenant, rules, autoscaler);
        } else if (rules.blocker(pod, autoscaler).isPresent()) {
            tenant.stage = Stage.NEVER;
        }
        if (host != null && !EvictionRules.isExpendable(pod, autoscaler)) {
            host.add(tenant);
        }
    }

    private void judgeNodes() {
        Map<Host, Long> usedPercent = new HashMap<>();
        Map<Host, Set<String>> holders = new HashMap<>();
        for (Host host : hosts.values()) {
            usedPercent.put(host, Math.round(host.utilization() * 100));
            holders.put(host, soleHolders(host));
        }
        Map<Host, String> kept = ScaleDown.run(hosts.values(), threshold);

        Map<String, List<Map<String, Long>>> groups = new LinkedHashMap<>();
        for (String group :
                List.of(
                        Stage.NOW.id(),
                        Stage.WITH_DRIVER.id(),
                        Stage.AFTER_FIXES.id(),
                        ONLY_FLINK,
                        ALL)) {
            groups.put(group, new ArrayList<>());
        }
        for (Host host : hosts.values()) {
            Stage stage = kept.containsKey(host) ? Stage.NEVER : host.stage();
            Set<String> clusters = holders.getOrDefault(host, Set.of());
            List<String> in = List.of(stage.id(), clusters.isEmpty() ? ALL : ONLY_FLINK, ALL);
            groups.forEach(
                    (group, members) -> {
                        if (in.contains(group)) {
                            members.add(host.allocatable);
                        }
                    });
            if (stage != Stage.NEVER || !clusters.isEmpty()) {
                nodes.add(
                        host.name,
                        cpus(List.of(host.allocatable)),
                        gibibytes(List.of(host.allocatable)),
                        usedPercent.getOrDefault(host, 0L),
                        stage.id(),
                        clusters,
                        host.autoscaler.id(),
                        kept.getOrDefault(host, ""));
            }
        }
        groups.forEach(
                (group, members) ->
                        totals.add(group, members.size(), cpus(members), gibibytes(members)));
    }

    /** The Flink clusters that hold the node. Empty if anything else holds it too. */
    private static Set<String> soleHolders(Host host) {
        Set<String> clusters = new TreeSet<>();
        for (Tenant tenant : host.tenants) {
            if (tenant.stage != Stage.NOW) {
                if (tenant.cluster == null) {
                    return Set.of();
                }
                clusters.add(tenant.cluster);
            }
        }
        return host.pins.isEmpty() ? clusters : Set.of();
    }

    static double cpus(List<Map<String, Long>> amounts) {
        return sum(amounts, Host.CPU) / 1000.0;
    }

    static double gibibytes(List<Map<String, Long>> amounts) {
        return Math.round(sum(amounts, Host.MEMORY) * 10.0 / (1 << 30)) / 10.0;
    }

    private static long sum(List<Map<String, Long>> amounts, String resource) {
        return amounts.stream().mapToLong(each -> each.getOrDefault(resource, 0L)).sum();
    }

    @Override
    public Exit exit() {
        return Exit.OK;
    }

    /** The totals come last, where a long report leaves them on the screen. */
    @Override
    public String text() {
        StringBuilder text =
                new StringBuilder(
                        jobs.isEmpty()
                                ? "No Flink cluster runs in native Kubernetes mode.\n"
                                : "What keeps each Flink cluster's pods in place:\n");
        jobs.values().forEach(job -> text.append(job.text()));
        if (!nodes.isEmpty()) {
            text.append("\nNodes that can go, or that only Flink holds:\n\n").append(nodes.text());
        }
        if (!totals.isEmpty()) {
            text.append(Table.bullets("The model leaves out", LEFT_OUT))
                    .append(
                            "\nNodes that can go now, more once the driver is on, and more after the fixes.")
                    .append("\nEach is Karpenter's or under a utilization of ")
                    .append(threshold)
                    .append(", and its pods fit elsewhere.\n\n")
                    .append(totals.text());
        }
        return text + Table.bullets("Not read", notes);
    }

    @Override
    public Map<String, Object> json() {
        return Map.of(
                "threshold",
                threshold,
                "totals",
                totals.json(),
                "nodes",
                nodes.json(),
                "clusters",
                jobs.values().stream().map(JobSavings::json).toArray(),
                "leftOut",
                LEFT_OUT,
                "notes",
                notes);
    }
}
