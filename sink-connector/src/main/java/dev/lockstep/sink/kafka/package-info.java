/** The sink's own Kafka clients, for topic checks and requests. */
@NullMarked
package dev.lockstep.sink.kafka;

import org.jspecify.annotations.NullMarked;
