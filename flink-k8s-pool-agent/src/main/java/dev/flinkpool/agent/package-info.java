/** Runs inside a TaskManager, which must start and work whatever goes wrong here. */
@NullMarked
package dev.flinkpool.agent;

import org.jspecify.annotations.NullMarked;
