/** Showing the stream. */
@NullMarked
package dev.lockstep.cli.tail;

import org.jspecify.annotations.NullMarked;
