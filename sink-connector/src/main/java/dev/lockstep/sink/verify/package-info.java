/** Which ranges a table holds, which are proven, and what to ask the source for. */
@NullMarked
package dev.lockstep.sink.verify;

import org.jspecify.annotations.NullMarked;
