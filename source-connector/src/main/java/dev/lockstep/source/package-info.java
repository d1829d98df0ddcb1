/** The source connector and its task, which wire the packages below together. */
@NullMarked
package dev.lockstep.source;

import org.jspecify.annotations.NullMarked;
