package dev.flinkpool.cli.report;

import java.util.Map;

/** What a command found, for people and for programs. */
public interface Report {
    Exit exit();

    String text();

    /** Maps, lists, plain values and Kubernetes objects. */
    Map<String, Object> json();
}
