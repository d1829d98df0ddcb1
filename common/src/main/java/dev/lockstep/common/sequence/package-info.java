/** Decides which records of a topic take effect: each transaction once, whole and in order. */
@NullMarked
package dev.lockstep.common.sequence;

import org.jspecify.annotations.NullMarked;
