/** Questions to the source server: its settings, its binlog, and whether a position is its own. */
@NullMarked
package dev.lockstep.source.server;

import org.jspecify.annotations.NullMarked;
