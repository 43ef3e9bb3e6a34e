/** The driver, the ResourceManager subclass and the view of running jobs. */
@NullMarked
package dev.flinkpool.flink;

import org.jspecify.annotations.NullMarked;
