/** Reads a server's binlog and turns it into transactions, refusing what cannot be replicated. */
@NullMarked
package dev.lockstep.source.binlog;

import org.jspecify.annotations.NullMarked;
