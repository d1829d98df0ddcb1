/** The {@code tail} command, which prints the stream. */
@NullMarked
package dev.lockstep.cli.tail;

import org.jspecify.annotations.NullMarked;
