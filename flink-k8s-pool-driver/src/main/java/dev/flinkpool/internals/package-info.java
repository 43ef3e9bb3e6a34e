/**
 * Everything that reaches into Flink's private state. Each member is looked up once, at start-up,
 * and the driver runs without this package if one is missing.
 */
@NullMarked
package dev.flinkpool.internals;

import org.jspecify.annotations.NullMarked;
