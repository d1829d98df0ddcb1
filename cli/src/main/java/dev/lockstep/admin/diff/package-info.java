/** Names the rows in which a target differs from its source. */
@NullMarked
package dev.lockstep.admin.diff;

import org.jspecify.annotations.NullMarked;
