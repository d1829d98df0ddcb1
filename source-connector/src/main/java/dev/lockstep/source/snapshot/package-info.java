/** Reads table definitions, chunks and checksums from the source while the stream flows. */
@NullMarked
package dev.lockstep.source.snapshot;

import org.jspecify.annotations.NullMarked;
