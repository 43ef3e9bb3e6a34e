/** {@code flink-pool status}. */
@NullMarked
package dev.flinkpool.cli.status;

import org.jspecify.annotations.NullMarked;
