package dev.flinkpool.config;

import static java.util.stream.Collectors.joining;

import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;

/**
 * The hash of a pool's settings that is stored on its workloads. A jar that spelled the same
 * settings differently would move every running TaskManager, so each character is written out here.
 * A new setting must add nothing while it has its default.
 */
final class Revision {
    private static final int LENGTH = 10;

    private Revision() {}

    static String of(NodePool pool) {
        return Fingerprint.of(
                list(
                        List.of(
                                list(pool.nodeSelector(), Revision::rule),
                                list(pool.tolerations(), Revision::map),
                                map(pool.images()),
                                list(pool.patches(), Revision::step))),
                LENGTH);
    }

    /** Rules are also sorted by this. */
    static String rule(LabelRule rule) {
        return rule.key() + " " + rule.operator() + " " + list(rule.values());
    }

    private static String step(PatchStep step) {
        return list(List.of(step.operation(), step.path(), step.valueJson()));
    }

    private static String map(Map<String, String> map) {
        return new TreeMap<>(map)
                .entrySet().stream()
                        .map(entry -> entry.getKey() + "=" + entry.getValue())
                        .collect(joining(", ", "{", "}"));
    }

    private static String list(List<String> items) {
        return list(items, Function.identity());
    }

    private static <T> String list(List<T> items, Function<T, String> spelling) {
        return items.stream().map(spelling).collect(joining(", ", "[", "]"));
    }
}
