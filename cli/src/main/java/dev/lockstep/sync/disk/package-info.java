/** Keeps the built-in Kafka's topics within a disk budget. */
@NullMarked
package dev.lockstep.sync.disk;

import org.jspecify.annotations.NullMarked;
