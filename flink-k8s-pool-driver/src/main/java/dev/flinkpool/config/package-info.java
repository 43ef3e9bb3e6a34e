/** The {@code kubernetes.pool.*} options, parsed once into validated, immutable settings. */
@NullMarked
package dev.flinkpool.config;

import org.jspecify.annotations.NullMarked;
