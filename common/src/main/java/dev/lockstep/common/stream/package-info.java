/** The messages of the stream and of its requests topic. */
@NullMarked
package dev.lockstep.common.stream;

import org.jspecify.annotations.NullMarked;
