/** Creating, checking and altering the target's tables. */
@NullMarked
package dev.lockstep.sink.schema;

import org.jspecify.annotations.NullMarked;
