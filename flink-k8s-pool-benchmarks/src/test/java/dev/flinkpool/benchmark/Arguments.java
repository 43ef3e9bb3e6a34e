package dev.flinkpool.benchmark;

import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.commons.cli.CommandLine;
import org.apache.commons.cli.DefaultParser;
import org.apache.commons.cli.Options;
import org.apache.commons.cli.ParseException;

/** The benchmark's command line. */
record Arguments(List<Scenario> scenarios, int drains) {
    private static final String ALL =
            Stream.of(Scenario.values()).map(Scenario::id).collect(Collectors.joining(","));

    static final String USAGE =
            "usage: ./benchmark [--scenarios "
                    + ALL
                    + "] [--drains 5]\n   or: ./benchmark state|sql|rescale|rolling|recovery|upgrade|removal|agent|scale|fleet|day|releases|savings";

    static Arguments parse(String... arguments) throws ParseException {
        Options options =
                new Options()
                        .addOption(null, "scenarios", true, "which to run, in this order")
                        .addOption(null, "drains", true, "for each scenario and side");
        CommandLine line = new DefaultParser().parse(options, arguments);
        if (!line.getArgList().isEmpty()) {
            throw new ParseException("'" + line.getArgList().get(0) + "' is not an option.");
        }
        String drains = line.getOptionValue("drains", "5");
        if (!drains.matches("[1-9][0-9]?")) {
            throw new ParseException("--drains is '" + drains + "'. Give 1 to 99.");
        }
        List<String> names = List.of(line.getOptionValue("scenarios", ALL).split(",", -1));
        for (String name : names) {
            if (!List.of(ALL.split(",")).contains(name)) {
                throw new ParseException(
                        "--scenarios has '" + name + "'. Choose from " + ALL + ".");
            }
        }
        List<Scenario> scenarios =
                names.stream()
                        .distinct()
                        .map(name -> Scenario.valueOf(name.toUpperCase(Locale.ROOT)))
                        .toList();
        return new Arguments(scenarios, Integer.parseInt(drains));
    }
}
