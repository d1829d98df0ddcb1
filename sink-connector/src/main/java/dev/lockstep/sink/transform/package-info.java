/** The stream as other people's sinks expect it: a topic for each table, and ordinary types. */
@NullMarked
package dev.lockstep.sink.transform;

import org.jspecify.annotations.NullMarked;
