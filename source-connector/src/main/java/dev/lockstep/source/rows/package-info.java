/** Decodes the binlog's table maps and row images. */
@NullMarked
package dev.lockstep.source.rows;

import org.jspecify.annotations.NullMarked;
