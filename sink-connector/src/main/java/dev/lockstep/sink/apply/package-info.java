/** The apply loop: takes records in order, batches them, and commits them with the checkpoint. */
@NullMarked
package dev.lockstep.sink.apply;

import org.jspecify.annotations.NullMarked;
