/** Compares and rewrites table definitions. */
@NullMarked
package dev.lockstep.sink.diff;

import org.jspecify.annotations.NullMarked;
