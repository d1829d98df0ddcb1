/** Decides which chunk to read next, and tracks what the binlog changes meanwhile. */
@NullMarked
package dev.lockstep.source.plan;

import org.jspecify.annotations.NullMarked;
