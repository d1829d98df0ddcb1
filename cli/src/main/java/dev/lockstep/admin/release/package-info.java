/** Stops a sink for good. */
@NullMarked
package dev.lockstep.admin.release;

import org.jspecify.annotations.NullMarked;
