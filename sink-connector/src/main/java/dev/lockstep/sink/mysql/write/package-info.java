/** Writes rows to the target, and runs the cascades that the binlog lacks. */
@NullMarked
package dev.lockstep.sink.mysql.write;

import org.jspecify.annotations.NullMarked;
