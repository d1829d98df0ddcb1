/** Moves an application from a source to a target. */
@NullMarked
package dev.lockstep.admin.cutover;

import org.jspecify.annotations.NullMarked;
