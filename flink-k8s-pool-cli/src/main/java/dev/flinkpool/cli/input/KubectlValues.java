package dev.flinkpool.cli.input;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.flink.kubernetes.shaded.com.fasterxml.jackson.databind.JsonNode;
import org.apache.flink.kubernetes.shaded.com.fasterxml.jackson.databind.node.JsonNodeFactory;

/**
 * The operator never sees YAML: kubectl sends it JSON. That follows Go's dialect of YAML 1.1, where
 * {@code no} is false and {@code 0644} is octal, and which none of Flink's parsers speaks.
 */
final class KubectlValues {
    private static final JsonNodeFactory NODES = JsonNodeFactory.instance;
    private static final Pattern TRUE = Pattern.compile("[yY]|[yY]es|YES|[oO]n|ON|[tT]rue|TRUE");
    private static final Pattern FALSE = Pattern.compile("[nN]o?|NO|[oO]ff|OFF|[fF]alse|FALSE");
    private static final Pattern OTHER_BASE =
            Pattern.compile("([-+]?)0(?=x[0-9a-f]+$|o?[0-7]+$|b[01]+$)([xob]?)(.+)");
    private static final Pattern DECIMAL =
            Pattern.compile("[-+]?(\\.[0-9]+|[0-9]+(\\.[0-9]*)?)([eE][-+]?[0-9]{1,2})?");
    private static final int LONGEST_NUMBER = 64;

    private KubectlValues() {}

    /** Reads a value that has no quotes. */
    static JsonNode read(String text) {
        if (TRUE.matcher(text).matches() || FALSE.matcher(text).matches()) {
            return NODES.booleanNode(TRUE.matcher(text).matches());
        }
        if (text.length() > LONGEST_NUMBER || text.startsWith("_")) {
            return NODES.textNode(text);
        }
        String digits = text.replace("_", "").toLowerCase(Locale.ROOT);
        Matcher other = OTHER_BASE.matcher(digits);
        if (other.matches()) {
            int base = other.group(2).equals("x") ? 16 : other.group(2).equals("b") ? 2 : 8;
            return NODES.numberNode(new BigInteger(other.group(1) + other.group(3), base));
        }
        if (!DECIMAL.matcher(digits).matches()) {
            return NODES.textNode(text);
        }
        BigDecimal number = new BigDecimal(digits).stripTrailingZeros();
        return number.scale() <= 0
                ? NODES.numberNode(number.toBigInteger())
                : NODES.numberNode(number.doubleValue());
    }
}
