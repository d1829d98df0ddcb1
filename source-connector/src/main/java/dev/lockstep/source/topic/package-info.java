/** Creates the topics, and checks that their settings suit a stream. */
@NullMarked
package dev.lockstep.source.topic;

import org.jspecify.annotations.NullMarked;
