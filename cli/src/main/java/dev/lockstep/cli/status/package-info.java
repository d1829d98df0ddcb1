/** Showing how things stand. */
@NullMarked
package dev.lockstep.cli.status;

import org.jspecify.annotations.NullMarked;
