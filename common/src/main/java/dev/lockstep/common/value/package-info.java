/** Column types and their values. */
@NullMarked
package dev.lockstep.common.value;

import org.jspecify.annotations.NullMarked;
