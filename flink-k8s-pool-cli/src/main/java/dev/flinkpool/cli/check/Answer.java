package dev.flinkpool.cli.check;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toList;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** What the findings come to: will evicting this job be cheap? */
final class Answer {
    private static final String QUESTION = "Will evicting this job be cheap?";

    private final List<String> obstacles = new ArrayList<>();
    private final List<String> conditions;

    Answer(List<Finding> findings) {
        String failed =
                findings.stream()
                        .filter(finding -> finding.level == Finding.Level.FAIL)
                        .map(finding -> finding.topic)
                        .distinct()
                        .collect(joining(", "));
        if (!failed.isEmpty()) {
            obstacles.add("it fails the check of " + failed);
        }
        obstacles.addAll(clauses(findings, Finding.Bearing.OBSTACLE));
        conditions = clauses(findings, Finding.Bearing.CONDITION);
    }

    private static List<String> clauses(List<Finding> findings, Finding.Bearing bearing) {
        return findings.stream()
                .filter(finding -> finding.bearing == bearing)
                .map(finding -> finding.clause)
                .distinct()
                .collect(toList());
    }

    String text() {
        return QUESTION + " " + sentence() + "\n";
    }

    Map<String, Object> json() {
        String cheap = !obstacles.isEmpty() ? "no" : conditions.isEmpty() ? "yes" : "maybe";
        return Map.of(
                "cheap", cheap,
                "answer", sentence(),
                "obstacles", obstacles,
                "conditions", conditions);
    }

    private String sentence() {
        if (!obstacles.isEmpty()) {
            return "No: " + String.join("; ", obstacles) + ".";
        }
        return conditions.isEmpty()
                ? "Yes: a move costs one short pause."
                : "Yes, if " + String.join(", and if ", conditions) + ".";
    }
}
