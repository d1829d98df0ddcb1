/** Writing rows to the target. */
@NullMarked
package dev.lockstep.sink.write;

import org.jspecify.annotations.NullMarked;
