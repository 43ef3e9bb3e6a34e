/**
 * The jobs' side of a move: it follows each job, prepares standbys through their agents, and stops
 * the tasks.
 */
@NullMarked
package dev.flinkpool.jobs;

import org.jspecify.annotations.NullMarked;
