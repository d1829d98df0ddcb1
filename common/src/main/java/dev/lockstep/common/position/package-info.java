/** Places in a source's history: GTID sets, and binlog files with an offset. */
@NullMarked
package dev.lockstep.common.position;

import org.jspecify.annotations.NullMarked;
