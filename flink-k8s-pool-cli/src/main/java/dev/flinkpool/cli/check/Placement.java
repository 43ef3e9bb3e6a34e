package dev.flinkpool.cli.check;

import static java.util.stream.Collectors.toList;

import dev.flinkpool.cli.scheduling.Host;
import dev.flinkpool.cli.scheduling.Tenant;
import dev.flinkpool.kube.NodeNotices;
import dev.flinkpool.kube.PodWaits;
import dev.flinkpool.kube.Selectors;
import dev.flinkpool.plan.Blockage;
import dev.flinkpool.pod.NodeRules;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Node;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Pod;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.PodAffinityTerm;

/** The nodes that each pool's pod can use, and whether they have a place for a standby. */
final class Placement {
    static final String NODES = "nodes";
    static final String STANDBY = "standby";

    private final List<Host> hosts = new ArrayList<>();
    private final boolean nodesAreFixed;
    private final Map<String, Pod> podsByPool;

    Placement(List<Node> nodes, Map<String, Pod> podsByPool) {
        this.podsByPool = podsByPool;
        this.nodesAreFixed =
                !nodes.isEmpty() && nodes.stream().noneMatch(NodeNotices::isProvisioned);
        for (Node node : nodes) {
            // These pass, with a cordon or a node's trouble.
            node.getSpec()
                    .getTaints()
                    .removeIf(taint -> taint.getKey().startsWith("node.kubernetes.io/"));
            hosts.add(new Host(node));
        }
    }

    List<Finding> nodes() {
        boolean hopeless =
                podsByPool.values().stream()
                        .allMatch(
                                pod ->
                                        fitting(pod).isEmpty()
                                                && (nodesAreFixed
                                                        || NodeRules.namesItsNodes(pod.getSpec())));
        List<Finding> found = new ArrayList<>();
        podsByPool.forEach(
                (pool, pod) -> {
                    String subject = "Pool '" + pool + "' matches ";
                    String none =
                            subject
                                    + "no node now, by its pod's selector, affinity, tolerations and requests. ";
                    int count = usable(pod).size();
                    found.add(
                            count > 0
                                    ? Finding.ok(
                                            NODES,
                                            subject + count + " of " + hosts.size() + " nodes.")
                                    : hopeless
                                            ? Finding.fail(
                                                    NODES,
                                                    none
                                                            + "No autoscaler can add one, so change those, or the nodes.")
                                            : Finding.warn(
                                                    NODES,
                                                    none + "That is fine if one can be added."));
                });
        if (!hopeless && found.stream().noneMatch(finding -> finding.level == Finding.Level.OK)) {
            found.replaceAll(finding -> finding.cheapIf("a node for its pod can be added"));
        }
        return found;
    }

    /** Plays a drain of one node, and leaves the verdict to the driver's own rules. */
    List<Finding> standby(int taskManagers, boolean needsHostPort) {
        List<Blockage.Cause> causes = new ArrayList<>();
        for (Pod pod : podsByPool.values()) {
            List<Host> usable = usable(pod);
            boolean shunned =
                    keptApartBy(pod)
                            .anyMatch(
                                    key ->
                                            usable.stream()
                                                                    .map(
                                                                            host ->
                                                                                    host.labels.get(
                                                                                            key))
                                                                    .distinct()
                                                                    .count()
                                                            <= taskManagers
                                                    && usable.stream()
                                                            .allMatch(
                                                                    host ->
                                                                            host.labels.containsKey(
                                                                                    key)));
            boolean onEveryNode = usable.size() <= taskManagers;
            boolean portIsTaken = onEveryNode && hasHostPort(pod);
            Optional<Blockage.Cause> cause = Optional.empty();
            if (needsHostPort && onEveryNode) {
                cause = Optional.of(Blockage.Cause.HOST_PORT);
            } else if (shunned
                    || portIsTaken
                    || usable.size() <= 1
                    || PodWaits.hasExclusiveClaim(pod)) {
                cause = PodWaits.withNoNode(pod, shunned, portIsTaken);
            }
            cause.filter(one -> one.lasts(podsByPool.size(), nodesAreFixed)).ifPresent(causes::add);
        }
        if (causes.isEmpty() || causes.size() < podsByPool.size()) {
            return List.of();
        }
        String why = causes.get(0).explanation();
        return List.of(
                Finding.warn(
                                STANDBY,
                                "No standby can start: "
                                        + why
                                        + ". The driver waits for none, so an eviction is a checkpoint and then a failover.")
                        .costlyAs("no standby can start"));
    }

    /** The topology keys by which it avoids its own kind. */
    private static Stream<String> keptApartBy(Pod pod) {
        return Stream.ofNullable(pod.getSpec().getAffinity())
                .flatMap(affinity -> Stream.ofNullable(affinity.getPodAntiAffinity()))
                .flatMap(
                        apart -> apart.getRequiredDuringSchedulingIgnoredDuringExecution().stream())
                .filter(
                        term ->
                                Selectors.of(term.getLabelSelector())
                                        .test(pod.getMetadata().getLabels()))
                .map(PodAffinityTerm::getTopologyKey);
    }

    private static boolean hasHostPort(Pod pod) {
        return Stream.concat(
                        pod.getSpec().getInitContainers().stream(),
                        pod.getSpec().getContainers().stream())
                .flatMap(container -> container.getPorts().stream())
                .anyMatch(port -> Objects.requireNonNullElse(port.getHostPort(), 0) > 0);
    }

    private List<Host> usable(Pod pod) {
        return fitting(pod).stream().filter(host -> host.takesPods).collect(toList());
    }

    private List<Host> fitting(Pod pod) {
        Tenant tenant = new Tenant(pod);
        return hosts.stream()
                .filter(tenant.allowed())
                .filter(host -> host.isLargeEnoughFor(tenant))
                .collect(toList());
    }
}
