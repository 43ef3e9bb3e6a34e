/** Reads the user's files and flags as Flink and its operator would. */
@NullMarked
package dev.flinkpool.cli.input;

import org.jspecify.annotations.NullMarked;
