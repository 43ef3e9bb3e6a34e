package dev.flinkpool.cli.savings;

import dev.flinkpool.cli.scheduling.Host;
import dev.flinkpool.cli.scheduling.Tenant;
import dev.flinkpool.kube.Selectors;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.PodAffinity;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.PodAffinityTerm;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.PodAntiAffinity;

/** Required affinity and anti-affinity between pods. Each distinct term is matched only once. */
final class Neighbours {
    /** The pods that one term is about, and the node label by which they count as near. */
    private static final class Group {
        final String topologyKey;
        final List<Tenant> members = new ArrayList<>();

        Group(String topologyKey) {
            this.topologyKey = topologyKey;
        }
    }

    private final Map<String, List<Tenant>> byNamespace = new HashMap<>();
    private final Map<List<Object>, Group> selectedByTerm = new HashMap<>();
    private final Map<Group, Group> ownersBySelected = new HashMap<>();
    private final Map<Tenant, List<Group>> needed = new HashMap<>();
    private final Map<Tenant, List<Group>> avoided = new HashMap<>();

    Neighbours(Collection<Tenant> tenants) {
        tenants.forEach(tenant -> put(byNamespace, tenant.namespace, tenant));
        for (Tenant tenant : tenants) {
            PodAffinity near = tenant.affinity.getPodAffinity();
            if (near != null) {
                near.getRequiredDuringSchedulingIgnoredDuringExecution()
                        .forEach(term -> put(needed, tenant, selectedBy(tenant, term)));
            }
            PodAntiAffinity apart = tenant.affinity.getPodAntiAffinity();
            if (apart != null) {
                apart.getRequiredDuringSchedulingIgnoredDuringExecution()
                        .forEach(term -> keepApart(tenant, selectedBy(tenant, term)));
            }
        }
    }

    /**
     * The nodes that the pod's neighbours allow.
     *
     * @param places the node of each pod that has one
     */
    Predicate<Host> allowed(Tenant tenant, Map<Tenant, Host> places) {
        Predicate<Host> allowed = host -> true;
        for (Group group : avoided.getOrDefault(tenant, List.of())) {
            Set<String> taken = domains(group, places);
            allowed = allowed.and(host -> !taken.contains(host.labels.get(group.topologyKey)));
        }
        for (Group group : needed.getOrDefault(tenant, List.of())) {
            Set<String> near = domains(group, places);
            // The first of some pods that want each other may go anywhere.
            if (!near.isEmpty() || !group.members.contains(tenant)) {
                allowed = allowed.and(host -> near.contains(host.labels.get(group.topologyKey)));
            }
        }
        return allowed;
    }

    /** A running pod's anti-affinity also binds the pods that it selects. */
    private void keepApart(Tenant owner, Group selected) {
        put(avoided, owner, selected);
        Group owners = ownersBySelected.get(selected);
        if (owners == null) {
            owners = new Group(selected.topologyKey);
            ownersBySelected.put(selected, owners);
            for (Tenant member : selected.members) {
                put(avoided, member, owners);
            }
        }
        owners.members.add(owner);
    }

    private Group selectedBy(Tenant owner, PodAffinityTerm term) {
        return selectedByTerm.computeIfAbsent(
                List.of(owner.namespace, term), key -> select(owner.namespace, term));
    }

    private Group select(String ownNamespace, PodAffinityTerm term) {
        // Namespaces are not read, so a selector of them is taken to match all.
        Collection<String> namespaces =
                term.getNamespaceSelector() != null
                        ? byNamespace.keySet()
                        : term.getNamespaces().isEmpty()
                                ? List.of(ownNamespace)
                                : term.getNamespaces();
        Predicate<Map<String, String>> selector = Selectors.of(term.getLabelSelector());
        Group group = new Group(term.getTopologyKey());
        for (String namespace : namespaces) {
            for (Tenant tenant : byNamespace.getOrDefault(namespace, List.of())) {
                if (selector.test(tenant.labels)) {
                    group.members.add(tenant);
                }
            }
        }
        return group;
    }

    private static Set<String> domains(Group group, Map<Tenant, Host> places) {
        Set<String> domains = new HashSet<>();
        for (Tenant member : group.members) {
            Host host = places.get(member);
            if (host != null && host.labels.containsKey(group.topologyKey)) {
                domains.add(host.labels.get(group.topologyKey));
            }
        }
        return domains;
    }

    private static <K, V> void put(Map<K, List<V>> lists, K key, V value) {
        lists.computeIfAbsent(key, absent -> new ArrayList<>()).add(value);
    }
}
