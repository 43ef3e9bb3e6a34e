package dev.flinkpool.config;

/** How firmly a cluster's TaskManagers are kept in one zone. */
public enum SameZone {
    NONE,
    PREFERRED,
    REQUIRED
}
