/** Every decision, as pure functions of immutable values. */
@NullMarked
package dev.flinkpool.plan;

import org.jspecify.annotations.NullMarked;
