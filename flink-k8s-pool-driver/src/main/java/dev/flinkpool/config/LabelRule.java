package dev.flinkpool.config;

import com.google.auto.value.AutoValue;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeSet;

/** One condition on a label, with the operators of a Kubernetes node selector. */
@AutoValue
public abstract class LabelRule {
    LabelRule() {}

    public abstract String key();

    /** In, NotIn, Exists, DoesNotExist, Gt or Lt. */
    public abstract String operator();

    public abstract List<String> values();

    public static LabelRule of(String key, String operator, List<String> values) {
        boolean fits;
        switch (operator) {
            case "In":
            case "NotIn":
                fits = !values.isEmpty();
                break;
            case "Exists":
            case "DoesNotExist":
                fits = values.isEmpty();
                break;
            case "Gt":
            case "Lt":
                fits = values.size() == 1 && isNumber(values.get(0));
                break;
            default:
                fits = false;
        }
        if (!fits) {
            throw new BadValueException(
                    String.format(
                            "'%s %s %s' is not a valid condition: use In or NotIn with values, Exists"
                                    + " or DoesNotExist with none, or Gt or Lt with one whole number.",
                            key, operator, values));
        }
        values.forEach(KubernetesNames::labelValue);
        return new AutoValue_LabelRule(
                KubernetesNames.labelKey(key), operator, List.copyOf(new TreeSet<>(values)));
    }

    /** Why Kubernetes would refuse this label, if it would. */
    public static Optional<String> faultOfLabel(String key, String value) {
        try {
            of(key, "In", List.of(value));
            return Optional.empty();
        } catch (BadValueException e) {
            return Optional.ofNullable(e.getMessage());
        }
    }

    /** Empty if Kubernetes would refuse the rule. */
    public static Optional<LabelRule> ifValid(String key, String operator, List<String> values) {
        try {
            return Optional.of(of(key, operator, values));
        } catch (BadValueException e) {
            return Optional.empty();
        }
    }

    public static boolean allMatch(List<LabelRule> rules, Map<String, String> labels) {
        return rules.stream().allMatch(rule -> rule.matches(labels));
    }

    public boolean matches(Map<String, String> labels) {
        String value = labels.get(key());
        if (value == null) {
            return operator().equals("NotIn") || operator().equals("DoesNotExist");
        }
        switch (operator()) {
            case "In":
                return values().contains(value);
            case "NotIn":
                return !values().contains(value);
            case "Gt":
                return isNumber(value) && Long.parseLong(value) > Long.parseLong(values().get(0));
            case "Lt":
                return isNumber(value) && Long.parseLong(value) < Long.parseLong(values().get(0));
            default:
                return operator().equals("Exists");
        }
    }

    private static boolean isNumber(String text) {
        return text.matches("[0-9]{1,18}");
    }

    @Override
    public final String toString() {
        return key() + " " + operator() + " " + values();
    }
}
