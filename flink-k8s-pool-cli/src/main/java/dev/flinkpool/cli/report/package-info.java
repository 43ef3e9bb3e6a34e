/** What every subcommand answers with. */
@NullMarked
package dev.flinkpool.cli.report;

import org.jspecify.annotations.NullMarked;
