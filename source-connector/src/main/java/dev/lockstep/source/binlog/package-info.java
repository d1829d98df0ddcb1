/** Follows or probes a server's binlog. */
@NullMarked
package dev.lockstep.source.binlog;

import org.jspecify.annotations.NullMarked;
