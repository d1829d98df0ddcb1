/** Names the rows in which a target differs from its source. */
@NullMarked
package dev.lockstep.cli.diff;

import org.jspecify.annotations.NullMarked;
