/** Turns watches into views and the engine's commands into API calls. */
@NullMarked
package dev.flinkpool.kube;

import org.jspecify.annotations.NullMarked;
