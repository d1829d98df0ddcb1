/** What the source and the sink share. */
@NullMarked
package dev.lockstep.common;

import org.jspecify.annotations.NullMarked;
