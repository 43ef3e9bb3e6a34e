/** Tells whether this jar fits the Flink that it is running in. */
@NullMarked
package dev.flinkpool.compat;

import org.jspecify.annotations.NullMarked;
