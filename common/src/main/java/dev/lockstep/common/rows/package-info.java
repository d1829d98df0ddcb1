/** SQL that reads, writes and hashes rows, by key and by key range. */
@NullMarked
package dev.lockstep.common.rows;

import org.jspecify.annotations.NullMarked;
