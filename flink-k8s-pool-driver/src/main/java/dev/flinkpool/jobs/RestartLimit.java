package dev.flinkpool.jobs;

import static org.apache.flink.configuration.RestartStrategyOptions.RESTART_STRATEGY;
import static org.apache.flink.configuration.RestartStrategyOptions.RESTART_STRATEGY_EXPONENTIAL_DELAY_ATTEMPTS;
import static org.apache.flink.configuration.RestartStrategyOptions.RESTART_STRATEGY_FIXED_DELAY_ATTEMPTS;

import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.flink.configuration.Configuration;

/** How many restarts a job's strategy allows, as far as Flink's public answers tell. */
enum RestartLimit {
    NO_RESTARTS,
    LIMITED,
    UNLIMITED;

    private static final Pattern ATTEMPTS = Pattern.compile("#(\\d+) restart attempts");

    /** Flink tells a job's own restart strategy only as a sentence. */
    static RestartLimit of(String description, Configuration clusterConfig) {
        Matcher attempts = ATTEMPTS.matcher(description);
        if (attempts.find()) {
            return ofAttempts(Integer.parseInt(attempts.group(1)));
        }
        String strategy =
                description.startsWith("Cluster level default")
                        ? clusterConfig.getOptional(RESTART_STRATEGY).orElse("")
                        : description;
        String letters = strategy.toLowerCase(Locale.ROOT).replaceAll("[ -]", "");
        if (letters.matches("none|off|disable|restartdeactivated.*")) {
            return NO_RESTARTS;
        }
        if (letters.equals("fixeddelay")) {
            return ofAttempts(clusterConfig.get(RESTART_STRATEGY_FIXED_DELAY_ATTEMPTS));
        }
        if (letters.contains("exponentialdelay")) {
            // The sentence leaves the limit out.
            return ofAttempts(clusterConfig.get(RESTART_STRATEGY_EXPONENTIAL_DELAY_ATTEMPTS));
        }
        return letters.startsWith("failurerate") ? LIMITED : UNLIMITED;
    }

    private static RestartLimit ofAttempts(int attempts) {
        return attempts == 0 ? NO_RESTARTS : attempts == Integer.MAX_VALUE ? UNLIMITED : LIMITED;
    }
}
