/** The tables that the sink owns, and how much of each is copied and verified. */
@NullMarked
package dev.lockstep.sink.tables;

import org.jspecify.annotations.NullMarked;
