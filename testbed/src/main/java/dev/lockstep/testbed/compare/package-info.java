/** Judges a copy with none of the product's code. */
@NullMarked
package dev.lockstep.testbed.compare;

import org.jspecify.annotations.NullMarked;
