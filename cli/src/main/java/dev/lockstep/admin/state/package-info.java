/** Reading a sink's state from its target. */
@NullMarked
package dev.lockstep.admin.state;

import org.jspecify.annotations.NullMarked;
