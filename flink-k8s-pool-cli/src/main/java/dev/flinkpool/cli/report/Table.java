package dev.flinkpool.cli.report;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toList;

import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** Rows that print in columns, and read in JSON as objects named by the headings. */
public final class Table {
    private final List<String> headings;
    private final List<List<Object>> rows = new ArrayList<>();

    public Table(String... headings) {
        this.headings = List.of(headings);
    }

    public void add(Object... cells) {
        rows.add(List.of(cells));
    }

    public boolean isEmpty() {
        return rows.isEmpty();
    }

    public List<Map<String, Object>> json() {
        List<Map<String, Object>> objects = new ArrayList<>();
        for (List<Object> row : rows) {
            Map<String, Object> object = new LinkedHashMap<>();
            for (int column = 0; column < headings.size(); column++) {
                object.put(headings.get(column), row.get(column));
            }
            objects.add(object);
        }
        return objects;
    }

    public String text() {
        List<List<String>> lines = new ArrayList<>();
        lines.add(headings.stream().map(Table::heading).collect(toList()));
        rows.forEach(row -> lines.add(row.stream().map(Table::cell).collect(toList())));
        StringBuilder format = new StringBuilder();
        for (int column = 0; column < headings.size() - 1; column++) {
            int at = column;
            int width = lines.stream().mapToInt(line -> line.get(at).length()).max().orElseThrow();
            format.append("%-").append(width + 3).append('s');
        }
        String layout = format + "%s\n";
        return lines.stream().map(line -> String.format(layout, line.toArray())).collect(joining());
    }

    /** Text from a file or a cluster must not steer the terminal, or leave its line. */
    public static String oneLine(String text) {
        return text.replaceAll("[\\p{Cc}\\p{Zl}\\p{Zp}]+", " ").strip();
    }

    /** A titled list after an empty line, or nothing if it has no item. */
    public static String bullets(String title, List<String> items) {
        return items.isEmpty() ? "" : "\n" + title + ":\n- " + String.join("\n- ", items) + "\n";
    }

    private static String heading(String camelCase) {
        return camelCase.replaceAll("(?=[A-Z])", "-").toUpperCase(Locale.ROOT);
    }

    private static String cell(Object value) {
        String text =
                oneLine(
                        value instanceof Collection
                                ? ((Collection<?>) value)
                                        .stream().map(String::valueOf).collect(joining(","))
                                : value.toString());
        return text.isEmpty() ? "-" : text;
    }
}
