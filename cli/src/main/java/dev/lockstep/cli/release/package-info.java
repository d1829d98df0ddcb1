/** Stops a sink for good. */
@NullMarked
package dev.lockstep.cli.release;

import org.jspecify.annotations.NullMarked;
