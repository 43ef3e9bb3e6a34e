/**
 * A stateful job for the demo, the cluster tests and the benchmark. It runs on Flink 1.20 and 2.x.
 */
@NullMarked
package dev.flinkpool.demo;

import org.jspecify.annotations.NullMarked;
