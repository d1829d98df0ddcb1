/** Moves an application from a source to a target. */
@NullMarked
package dev.lockstep.cli.cutover;

import org.jspecify.annotations.NullMarked;
