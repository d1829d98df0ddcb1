/** The publisher's source offset. */
@NullMarked
package dev.lockstep.publish.offset;

import org.jspecify.annotations.NullMarked;
