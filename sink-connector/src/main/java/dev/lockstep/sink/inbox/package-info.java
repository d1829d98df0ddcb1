/** Hands decoded records from Connect's thread to the apply thread. */
@NullMarked
package dev.lockstep.sink.inbox;

import org.jspecify.annotations.NullMarked;
