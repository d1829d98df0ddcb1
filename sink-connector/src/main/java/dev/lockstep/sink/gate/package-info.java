/** Which records take effect: no repeats, no gaps, whole transactions. There is no I/O here. */
@NullMarked
package dev.lockstep.sink.gate;

import org.jspecify.annotations.NullMarked;
