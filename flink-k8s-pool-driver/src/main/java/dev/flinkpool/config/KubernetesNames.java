package dev.flinkpool.config;

/** Kubernetes' rules for names, checked here so that a slip fails with its key and not later. */
final class KubernetesNames {
    private static final String WORD = "[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?";
    private static final String DOMAIN = "[a-z0-9]([-a-z0-9.]{0,251}[a-z0-9])?";
    private static final String WORD_RULE =
            "at most 63 letters, digits, '-', '_' and '.', with a letter or digit at each end";

    private KubernetesNames() {}

    static String labelKey(String text) {
        return check(
                text,
                "(" + DOMAIN + "/)?" + WORD,
                "key",
                "an optional 'domain/' and then " + WORD_RULE);
    }

    static String labelValue(String text) {
        return check(text, "(" + WORD + ")?", "label value", WORD_RULE);
    }

    /** A pool's name becomes a label value. */
    static String poolName(String text) {
        return check(text, WORD, "pool name", WORD_RULE);
    }

    static String objectName(String text) {
        return check(text, DOMAIN, "name", "at most 253 lower-case letters, digits, '-' and '.'");
    }

    private static String check(String text, String pattern, String what, String rule) {
        if (!text.matches(pattern)) {
            throw new BadValueException(
                    String.format("'%s' is not a valid %s: use %s.", text, what, rule));
        }
        return text;
    }
}
