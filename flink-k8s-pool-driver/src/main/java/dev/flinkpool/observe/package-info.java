/** Turns the engine's reports into Flink metrics and Kubernetes events. */
@NullMarked
package dev.flinkpool.observe;

import org.jspecify.annotations.NullMarked;
