/** Decodes binlog events into transactions, and refuses what cannot be replicated. */
@NullMarked
package dev.lockstep.source.binlog.event;

import org.jspecify.annotations.NullMarked;
