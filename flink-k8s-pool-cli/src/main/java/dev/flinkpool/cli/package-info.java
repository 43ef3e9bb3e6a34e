/** The {@code flink-pool} command. It changes nothing in a cluster. */
@NullMarked
package dev.flinkpool.cli;

import org.jspecify.annotations.NullMarked;
