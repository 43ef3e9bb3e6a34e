package dev.flinkpool.plan;

import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The token that a leader writes on a workload: its epoch and a serial number. Every later write
 * tests for the token, so a new claim voids all writes that are still on their way.
 */
public final class Claim {
    private static final Pattern TOKEN = Pattern.compile("(\\d{1,18})(\\.\\d+)?");

    private Claim() {}

    public static String token(long epoch, long serial) {
        return epoch + "." + serial;
    }

    /** The epoch in a token or in a pod's stamp; 0 for anything else. */
    public static long epochOf(String token) {
        Matcher matcher = TOKEN.matcher(token);
        return matcher.matches() ? Long.parseLong(matcher.group(1)) : 0;
    }
}
