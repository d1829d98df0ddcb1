/** Reading a sink's state tables on its target. */
@NullMarked
package dev.lockstep.testbed.state;

import org.jspecify.annotations.NullMarked;
