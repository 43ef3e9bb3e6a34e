package dev.flinkpool.cache;

import dev.flinkpool.cache.ObjectReader.ForbiddenException;
import dev.flinkpool.config.LabelRule;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import org.apache.flink.kubernetes.shaded.com.fasterxml.jackson.databind.JsonNode;
import org.apache.flink.kubernetes.shaded.com.fasterxml.jackson.databind.node.MissingNode;

/** Reads one dataset from its claim, its Dataset and its runtime. Any of them may be missing. */
final class FluidLookup {
    private static final String CACHE_PREFIX = "fluid.io/s-";
    private static final String FUSE_PREFIX = "fluid.io/f-";
    private static final String FLUID_API = "/apis/data.fluid.io/v1alpha1";

    /** Fluid puts the Dataset's UID in a key that would be longer. */
    private static final int LONGEST_NAMED_KEY = 62;

    private final ObjectReader api;
    private final String namespace;
    private boolean forbidden;

    private FluidLookup(ObjectReader api, String namespace) {
        this.api = api;
        this.namespace = namespace;
    }

    static Finding find(ObjectReader api, String namespace, String name) {
        return new FluidLookup(api, namespace).find(name);
    }

    private Finding find(String name) {
        JsonNode claim = read("/api/v1", "persistentvolumeclaims", name);
        Finding.Kind unknown = forbidden ? Finding.Kind.FORBIDDEN : Finding.Kind.ABSENT;
        JsonNode labels = claim.at("/metadata/labels");
        Optional<String> manager =
                text(labels, "fluid.io/managed-by").or(() -> text(labels, "fluid.io/wrapped-by"));
        Optional<String> idOnClaim = idIn(labels);
        if (!claim.isMissingNode() && manager.isEmpty() && idOnClaim.isEmpty()) {
            return Finding.of(
                    Finding.Kind.PLAIN_CLAIM,
                    namedId(namespace, name).map(id -> cache(name, id, List.of())),
                    false);
        }

        String datasetName = manager.orElse(name);
        forbidden = false;
        JsonNode dataset = read(FLUID_API, "datasets", datasetName);
        boolean hidden = forbidden;
        List<List<LabelRule>> declared = declaredTerms(dataset);
        Optional<String> id =
                referredId(labels)
                        .or(() -> manager.isPresent() ? Optional.empty() : idOnClaim)
                        .or(() -> namedId(namespace, datasetName))
                        .or(() -> text(dataset.path("metadata"), "uid"));
        // Fluid makes the claim only once the runtime is up, so the Dataset alone is proof.
        boolean exists = !claim.isMissingNode() || !dataset.isMissingNode();
        return Finding.of(
                exists ? Finding.Kind.DATASET : unknown,
                id.map(known -> cache(datasetName, known, declared)),
                hidden);
    }

    /** The runtime's status has the Dataset's affinity, and also its workers' node selector. */
    private List<List<LabelRule>> declaredTerms(JsonNode dataset) {
        JsonNode bound = dataset.at("/status/runtimes/0");
        String kinds = bound.path("type").asText().toLowerCase(Locale.ROOT) + "runtimes";
        JsonNode runtime =
                bound.has("type")
                        ? read(FLUID_API, kinds, bound.path("name").asText())
                        : MissingNode.getInstance();
        JsonNode selector =
                runtime.at("/status/cacheAffinity/requiredDuringSchedulingIgnoredDuringExecution");
        if (selector.isMissingNode()) {
            selector = dataset.at("/spec/nodeAffinity/required");
        }
        List<List<LabelRule>> terms = new ArrayList<>();
        for (JsonNode term : selector.path("nodeSelectorTerms")) {
            List<LabelRule> rules = new ArrayList<>();
            for (JsonNode rule : term.path("matchExpressions")) {
                List<String> values = new ArrayList<>();
                rule.path("values").forEach(value -> values.add(value.asText()));
                // The CRD lets through rules that would make the API server refuse our pod.
                LabelRule.ifValid(rule.path("key").asText(), rule.path("operator").asText(), values)
                        .ifPresent(rules::add);
            }
            terms.add(List.copyOf(rules));
        }
        return List.copyOf(terms);
    }

    private JsonNode read(String group, String kinds, String name) {
        // Names come from other people's objects, and must not reach beyond their path segment.
        if (!kinds.matches("[a-z]+") || !name.matches("[a-z0-9][-a-z0-9.]*")) {
            return MissingNode.getInstance();
        }
        try {
            return api.get(group + "/namespaces/" + namespace + "/" + kinds + "/" + name)
                    .orElse(MissingNode.getInstance());
        } catch (ForbiddenException e) {
            forbidden = true;
            return MissingNode.getInstance();
        }
    }

    /** A dataset that refers to one in another namespace has no cache nodes of its own. */
    private static Optional<String> referredId(JsonNode labels) {
        return text(labels, "fluid.io/dataset.referring-namespace")
                .flatMap(
                        other ->
                                text(labels, "fluid.io/dataset.referring-name")
                                        .flatMap(name -> namedId(other, name)));
    }

    private static Optional<String> namedId(String namespace, String name) {
        return Optional.of(namespace + "-" + name)
                .filter(id -> CACHE_PREFIX.length() + id.length() <= LONGEST_NAMED_KEY);
    }

    private static Optional<String> idIn(JsonNode labels) {
        for (Iterator<String> keys = labels.fieldNames(); keys.hasNext(); ) {
            String key = keys.next();
            if (key.startsWith(CACHE_PREFIX)) {
                return Optional.of(key.substring(CACHE_PREFIX.length()));
            }
        }
        return Optional.empty();
    }

    private static Optional<String> text(JsonNode parent, String field) {
        return Optional.of(parent.path(field).asText()).filter(text -> !text.isEmpty());
    }

    private static Cache cache(String name, String id, List<List<LabelRule>> declared) {
        return Cache.of(
                name,
                Cache.anyOf(CACHE_PREFIX + id, List.of("true")),
                Cache.anyOf(FUSE_PREFIX + id, List.of("true")),
                declared);
    }
}
