/** Reads the stream as whole units, and ahead of them for definitions. */
@NullMarked
package dev.lockstep.publish.read;

import org.jspecify.annotations.NullMarked;
