/** Turns the binlog's transactions into messages. */
@NullMarked
package dev.lockstep.source.capture;

import org.jspecify.annotations.NullMarked;
