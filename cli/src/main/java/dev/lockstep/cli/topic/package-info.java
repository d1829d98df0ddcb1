/** Reading a stream's topics. */
@NullMarked
package dev.lockstep.cli.topic;

import org.jspecify.annotations.NullMarked;
