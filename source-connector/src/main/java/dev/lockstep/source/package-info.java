/** The source connector: its task, its config and the runs that it supervises. */
@NullMarked
package dev.lockstep.source;

import org.jspecify.annotations.NullMarked;
