/** The driver's state. One thread owns it, and it reaches Kubernetes and Flink through ports. */
@NullMarked
package dev.flinkpool.engine;

import org.jspecify.annotations.NullMarked;
