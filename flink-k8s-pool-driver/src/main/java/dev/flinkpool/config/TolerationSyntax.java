package dev.flinkpool.config;

import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** Reads tolerations, and refuses those that the API server would. Field names are lower-cased. */
final class TolerationSyntax {
    private static final Set<String> FIELDS =
            Set.of("key", "operator", "value", "effect", "tolerationseconds");
    private static final Set<String> EFFECTS =
            Set.of("", "NoSchedule", "PreferNoSchedule", "NoExecute");

    private TolerationSyntax() {}

    static List<Map<String, String>> parse(RawValue raw) {
        return raw.asListOfMaps().stream()
                .map(TolerationSyntax::checked)
                .collect(Collectors.toUnmodifiableList());
    }

    private static Map<String, String> checked(Map<String, String> written) {
        Map<String, String> fields = new TreeMap<>();
        written.forEach((name, value) -> fields.put(name.toLowerCase(Locale.ROOT), value));
        require(
                FIELDS.containsAll(fields.keySet()),
                "Use only the fields key, operator, value, effect and tolerationSeconds.");
        String operator = fields.getOrDefault("operator", "Equal");
        String key = fields.getOrDefault("key", "");
        String value = KubernetesNames.labelValue(fields.getOrDefault("value", ""));
        String effect = fields.getOrDefault("effect", "");
        boolean exists = operator.equals("Exists");
        require(exists || operator.equals("Equal"), "Use the operator Equal or Exists.");
        require(!exists || value.isEmpty(), "Leave out the value, or use the operator Equal.");
        require(exists || !key.isEmpty(), "Give a key, or use the operator Exists.");
        require(
                EFFECTS.contains(effect),
                "Use the effect NoSchedule, PreferNoSchedule or NoExecute.");
        if (!key.isEmpty()) {
            KubernetesNames.labelKey(key);
        }
        String seconds = fields.get("tolerationseconds");
        require(
                seconds == null || (seconds.matches("-?[0-9]{1,18}") && effect.equals("NoExecute")),
                "Give tolerationSeconds as a whole number, and only with the effect NoExecute.");
        return Collections.unmodifiableMap(fields);
    }

    private static void require(boolean holds, String fix) {
        if (!holds) {
            throw new BadValueException(fix);
        }
    }
}
