/** What the sink keeps on its target: the checkpoint and each table's state. */
@NullMarked
package dev.lockstep.sink.state;

import org.jspecify.annotations.NullMarked;
