package dev.flinkpool.config;

/** Where TaskManagers prefer to run, relative to each other. */
public enum AffinityMode {
    PACK,
    SPREAD,
    NONE
}
