/** {@code flink-pool check}. */
@NullMarked
package dev.flinkpool.cli.check;

import org.jspecify.annotations.NullMarked;
