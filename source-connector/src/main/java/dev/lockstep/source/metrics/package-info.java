/** The source's JMX metrics. */
@NullMarked
package dev.lockstep.source.metrics;

import org.jspecify.annotations.NullMarked;
