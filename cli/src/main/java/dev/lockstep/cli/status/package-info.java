/** The {@code status} command. */
@NullMarked
package dev.lockstep.cli.status;

import org.jspecify.annotations.NullMarked;
