package dev.flinkpool.cache;

import static dev.flinkpool.pod.NodeRules.ZONE_LABEL;
import static java.util.stream.Collectors.joining;

import dev.flinkpool.config.CacheProfile;
import dev.flinkpool.config.CacheSettings;
import dev.flinkpool.config.LabelRule;
import dev.flinkpool.config.PoolSettings;
import dev.flinkpool.config.SameZone;
import dev.flinkpool.pod.Marks;
import dev.flinkpool.pod.NodeRules;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Pod;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.PodSpec;

/** Gives a pod its node terms as it is admitted, from where the caches are at that moment. */
final class CacheAdmission {
    private final PoolSettings settings;
    private final CacheProfile profile;
    private final Findings findings;
    private final Topology topology;
    private final Consumer<String> log;

    CacheAdmission(
            PoolSettings settings,
            CacheProfile profile,
            Findings findings,
            Topology topology,
            Consumer<String> log) {
        this.settings = settings;
        this.profile = profile;
        this.findings = findings;
        this.topology = topology;
        this.log = log;
    }

    void apply(Pod pod) {
        Map<String, String> labels = pod.getMetadata().getLabels();
        if (!Marks.FOLLOWS_CACHE.equals(labels.get(Marks.FOLLOWS_LABEL))
                || CacheTemplate.isForWebhook(labels)) {
            return;
        }
        List<Cache> required = new ArrayList<>();
        List<Cache> preferred = new ArrayList<>();
        PodDatasets datasets =
                new PodDatasets(labels, pod.getSpec(), settings.cache(), findings::known, log);
        datasets.caches()
                .forEach(
                        (name, cache) ->
                                (datasets.isRequired(name, cache) ? required : preferred)
                                        .add(findings.current(name, cache)));
        List<LabelRule> selector = settings.cache().nodeSelector();
        if (!selector.isEmpty()) {
            preferred.add(
                    Cache.of(
                            CacheSettings.NODE_SELECTOR_KEY,
                            selector,
                            List.of(),
                            List.of(selector)));
        }

        Map<String, Map<String, String>> nodes = topology.nodeLabels();
        Tiers tiers = new Tiers(profile, nodes.values(), log);
        require(pod, required, tiers);
        Optional<LabelRule> zone = Optional.empty();
        if (settings.sameZone() != SameZone.NONE) {
            zone = keepToZone(pod, required.isEmpty() ? preferred : required, nodes);
        }
        prefer(pod.getSpec(), preferred, tiers, zone);
    }

    private void prefer(PodSpec pod, List<Cache> caches, Tiers tiers, Optional<LabelRule> zone) {
        List<Map.Entry<Integer, List<LabelRule>>> terms = new ArrayList<>();
        for (Cache cache : caches) {
            List<Map.Entry<Integer, List<LabelRule>>> own = tiers.preferred(cache);
            terms.addAll(own);
            String text =
                    own.stream()
                            .map(term -> describe(term.getValue()) + " (" + term.getKey() + ")")
                            .collect(joining(", "));
            log.accept(
                    String.format(
                            "New TaskManagers prefer, for '%s': %s.",
                            cache.name(),
                            own.isEmpty() ? "nothing, as no tier has a value" : text));
        }
        zone.map(rule -> Tiers.within(rule, terms))
                .orElse(terms)
                .forEach(term -> NodeRules.prefer(pod, term.getKey(), term.getValue()));
    }

    private void require(Pod pod, List<Cache> caches, Tiers tiers) {
        List<String> needs = new ArrayList<>();
        for (Cache cache : caches) {
            List<LabelRule> rules = tiers.required(cache);
            rules.forEach(rule -> NodeRules.require(pod.getSpec(), NodeRules.rule(rule)));
            if (!rules.isEmpty()) {
                needs.add("dataset '" + cache.name() + "' (" + describe(rules) + ")");
            }
        }
        if (!needs.isEmpty()) {
            String text = String.join(" and ", needs);
            pod.getMetadata().getAnnotations().put(Marks.REQUIRED_CACHE_ANNOTATION, text);
            log.accept("New TaskManagers require " + text + ".");
        }
    }

    /**
     * The caches choose the zone of the first pods. From then on the template's pod affinity holds
     * it. Returns the zone if it is only preferred, so that no cache draws a pod out of it.
     */
    private Optional<LabelRule> keepToZone(
            Pod pod, List<Cache> caches, Map<String, Map<String, String>> nodes) {
        Collection<String> occupied = topology.taskManagerNodes();
        Optional<String> name =
                occupied.isEmpty()
                        ? ZoneChoice.ofCaches(
                                caches,
                                nodes.values(),
                                zone -> NodeRules.allows(pod.getSpec(), ZONE_LABEL, zone))
                        : ZoneChoice.ofTaskManagers(occupied, nodes);
        name.ifPresent(zone -> log.accept("New TaskManagers keep to zone '" + zone + "'."));
        Optional<LabelRule> rule = name.flatMap(CacheAdmission::inZone);
        if (settings.sameZone() == SameZone.PREFERRED) {
            return rule;
        }
        if (occupied.isEmpty() && rule.isPresent()) {
            NodeRules.require(pod.getSpec(), NodeRules.rule(rule.get()));
            pod.getMetadata().getAnnotations().put(Marks.CACHE_ZONE_ANNOTATION, name.orElseThrow());
        }
        return Optional.empty();
    }

    private static Optional<LabelRule> inZone(String name) {
        return LabelRule.ifValid(ZONE_LABEL, "In", List.of(name));
    }

    private static String describe(List<LabelRule> rules) {
        return rules.stream().map(LabelRule::toString).collect(joining(" and "));
    }
}
