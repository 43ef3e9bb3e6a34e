package dev.flinkpool.model;

/** Who answers for a deletion. A controller only carries out what one of these has asked for. */
public enum Actor {
    DRIVER,
    OUTSIDER
}
