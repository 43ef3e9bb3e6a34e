/** What keeps the autoscalers from evicting a pod. */
@NullMarked
package dev.flinkpool.cli.eviction;

import org.jspecify.annotations.NullMarked;
