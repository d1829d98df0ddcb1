/** The publisher's own Kafka clients. */
@NullMarked
package dev.lockstep.publish.kafka;

import org.jspecify.annotations.NullMarked;
