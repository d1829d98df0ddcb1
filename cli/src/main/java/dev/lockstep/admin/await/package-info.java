/** Waits for sinks to catch up, to verify tables, or to copy them again. */
@NullMarked
package dev.lockstep.admin.await;

import org.jspecify.annotations.NullMarked;
