/** The sink connector: its task, its config and the thread that it supervises. */
@NullMarked
package dev.lockstep.sink;

import org.jspecify.annotations.NullMarked;
