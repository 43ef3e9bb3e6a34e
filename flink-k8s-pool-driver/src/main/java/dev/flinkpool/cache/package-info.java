/**
 * Places TaskManagers near their cached data, and chooses the zone of a cluster that keeps to one.
 */
@NullMarked
package dev.flinkpool.cache;

import org.jspecify.annotations.NullMarked;
