/** Keeps the definitions of target tables equal to the source, by planned and approved steps. */
@NullMarked
package dev.lockstep.sink.schema;

import org.jspecify.annotations.NullMarked;
