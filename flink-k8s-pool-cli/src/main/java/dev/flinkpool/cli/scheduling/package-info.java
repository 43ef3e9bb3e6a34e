/** Which nodes can take a pod, as the scheduler sees it. */
@NullMarked
package dev.flinkpool.cli.scheduling;

import org.jspecify.annotations.NullMarked;
