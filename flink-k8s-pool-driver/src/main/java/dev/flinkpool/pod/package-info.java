/** Builds workloads from Flink's own TaskManager pod, and edits of pods. It calls no API. */
@NullMarked
package dev.flinkpool.pod;

import org.jspecify.annotations.NullMarked;
