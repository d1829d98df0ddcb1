/** The sink's JMX metrics. */
@NullMarked
package dev.lockstep.sink.metrics;

import org.jspecify.annotations.NullMarked;
