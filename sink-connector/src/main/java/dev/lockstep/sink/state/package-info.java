/** The sink's state in memory, between two commits. */
@NullMarked
package dev.lockstep.sink.state;

import org.jspecify.annotations.NullMarked;
