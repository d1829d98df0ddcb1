/** Decides which events each of the stream's messages becomes. */
@NullMarked
package dev.lockstep.publish.events;

import org.jspecify.annotations.NullMarked;
