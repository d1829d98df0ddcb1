/** The one ordered stream: from the binlog's changes to Connect's records. */
@NullMarked
package dev.lockstep.source.emit;

import org.jspecify.annotations.NullMarked;
