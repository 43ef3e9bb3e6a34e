/** {@code flink-pool preview}. */
@NullMarked
package dev.flinkpool.cli.preview;

import org.jspecify.annotations.NullMarked;
