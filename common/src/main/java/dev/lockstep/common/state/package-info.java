/** What a sink leaves on its target for others to read. */
@NullMarked
package dev.lockstep.common.state;

import org.jspecify.annotations.NullMarked;
