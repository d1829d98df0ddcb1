/** Which ranges to read next: the first copy, checksum passes and what sinks ask for. */
@NullMarked
package dev.lockstep.source.walk;

import org.jspecify.annotations.NullMarked;
