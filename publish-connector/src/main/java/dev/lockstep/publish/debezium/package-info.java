/** Debezium's schemas, values and topic names. */
@NullMarked
package dev.lockstep.publish.debezium;

import org.jspecify.annotations.NullMarked;
