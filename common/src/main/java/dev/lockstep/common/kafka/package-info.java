/** Kafka, as far as the connectors reach it themselves: topic checks and requests. */
@NullMarked
package dev.lockstep.common.kafka;

import org.jspecify.annotations.NullMarked;
