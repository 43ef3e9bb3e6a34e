package dev.flinkpool.config;

/** What the autoscalers are told about TaskManager pods. */
public enum EvictionPolicy {
    /** Protected only while a move would lose real work. */
    AUTO,
    ALLOW,
    BLOCK,
    /** No annotation is written. */
    NONE
}
