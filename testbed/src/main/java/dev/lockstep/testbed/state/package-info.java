/** What a sink says of itself on its target. */
@NullMarked
package dev.lockstep.testbed.state;

import org.jspecify.annotations.NullMarked;
