/** The result of checking a condition before a move, as a value. */
@NullMarked
package dev.lockstep.admin.check;

import org.jspecify.annotations.NullMarked;
