/** Reading a sink's state from its target. */
@NullMarked
package dev.lockstep.cli.state;

import org.jspecify.annotations.NullMarked;
