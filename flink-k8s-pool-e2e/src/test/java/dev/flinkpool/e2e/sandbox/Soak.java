package dev.flinkpool.e2e.sandbox;

import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;

/**
 * What {@code ./soak} runs: {@link Crossing}s in a seeded order, until one fails or the time is up.
 */
public final class Soak {
    private static final String USAGE = "usage: ./soak [MINUTES [SEED]], which default to 60 and 1";

    /** A cluster's logs grow, and each check reads them. */
    private static final int MOST_ON_A_CLUSTER = 8;

    private Soak() {}

    public static void main(String[] args) {
        if (args.length > 2
                || !Stream.of(args).allMatch(number -> number.matches("[1-9][0-9]{0,8}"))) {
            System.err.println(
                    "'"
                            + String.join(" ", args)
                            + "' is not one or two whole numbers above 0.\n"
                            + USAGE);
            System.exit(2);
        }
        Duration time = Duration.ofMinutes(args.length > 0 ? Long.parseLong(args[0]) : 60);
        long seed = args.length > 1 ? Long.parseLong(args[1]) : 1;
        Sandbox.runAndExit("soak", () -> run(time, seed));
    }

    static void run(Duration time, long seed) {
        Random random = new Random(seed);
        Instant start = Instant.now();
        int played = 0;
        int clusters = 0;
        while (Instant.now().isBefore(start.plus(time))) {
            Crossing.Setup setup = Crossing.SETUPS.get(random.nextInt(Crossing.SETUPS.size()));
            String version = random.nextBoolean() ? Submission.FLINK_2 : Submission.FLINK_1;
            List<Crossing> crossings = Crossing.allOf(setup);
            Collections.shuffle(crossings, random);
            CrossedCluster cluster = new CrossedCluster("soak-" + ++clusters, setup, version);
            for (int i = 0; i < MOST_ON_A_CLUSTER && !cluster.hasEnded(); i++) {
                System.out.printf(
                        "%5d s  soak-%d, Flink %s: %s%n",
                        Duration.between(start, Instant.now()).toSeconds(),
                        clusters,
                        version,
                        crossings.get(i));
                cluster.play(crossings.get(i));
                played++;
            }
            cluster.end();
        }
        System.out.printf(
                "Seed %d: %d moves on %d clusters in %d min. Every key's state was right, no job ran twice, and nothing was left.%n",
                seed, played, clusters, Duration.between(start, Instant.now()).toMinutes());
    }
}
