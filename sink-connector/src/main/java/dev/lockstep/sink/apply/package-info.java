/** The thread that takes records in order and commits them with the checkpoint. */
@NullMarked
package dev.lockstep.sink.apply;

import org.jspecify.annotations.NullMarked;
