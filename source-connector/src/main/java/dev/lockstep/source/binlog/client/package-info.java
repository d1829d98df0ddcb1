/** All use of the binlog library, with the workarounds that BinlogLibraryTest justifies. */
@NullMarked
package dev.lockstep.source.binlog.client;

import org.jspecify.annotations.NullMarked;
