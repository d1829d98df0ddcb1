/** The one ordered stream: its lock, its offsets, and the queue that Connect polls. */
@NullMarked
package dev.lockstep.source.emit;

import org.jspecify.annotations.NullMarked;
