/** The sink connector and its task, which wire the packages below together. */
@NullMarked
package dev.lockstep.sink;

import org.jspecify.annotations.NullMarked;
