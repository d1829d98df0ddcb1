/** A real Kafka broker and real Connect workers. */
@NullMarked
package dev.lockstep.testbed.kafka;

import org.jspecify.annotations.NullMarked;
