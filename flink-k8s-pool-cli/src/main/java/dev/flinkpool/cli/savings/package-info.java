/** {@code flink-pool savings}. */
@NullMarked
package dev.flinkpool.cli.savings;

import org.jspecify.annotations.NullMarked;
