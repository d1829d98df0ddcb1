/** How messages become Connect values and JSON, and back. */
@NullMarked
package dev.lockstep.common.wire;

import org.jspecify.annotations.NullMarked;
