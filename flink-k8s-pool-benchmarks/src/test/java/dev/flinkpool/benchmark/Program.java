package dev.flinkpool.benchmark;

import java.util.List;
import java.util.stream.Stream;
import org.apache.flink.util.function.ThrowingRunnable;

/** What the benchmarks' main methods share. */
final class Program {
    private Program() {}

    /** The one whole number on the command line. Anything else ends the program. */
    static int number(String[] args, String usage, int fallback, int most) {
        if (args.length > 1) {
            refuse("'" + args[1] + "' is one argument too many.", usage);
        }
        return numbers(args, usage, List.of(fallback), most).get(0);
    }

    static List<Integer> numbers(String[] args, String usage, List<Integer> fallback, int most) {
        for (String text : args) {
            if (!text.matches("[1-9][0-9]{0,8}") || Integer.parseInt(text) > most) {
                refuse("'" + text + "' is not a whole number from 1 to " + most + ".", usage);
            }
        }
        return args.length == 0 ? fallback : Stream.of(args).map(Integer::valueOf).toList();
    }

    /** Exits, since a failure may leave threads behind. */
    static void runAndExit(ThrowingRunnable<Exception> program) {
        try {
            program.run();
        } catch (Exception | AssertionError e) {
            e.printStackTrace();
            System.exit(1);
        }
        System.exit(0);
    }

    static void refuse(String why, String usage) {
        System.err.println(why + "\nusage: ./benchmark " + usage);
        System.exit(2);
    }
}
