/** The publisher: a source connector that turns a Lockstep topic into Debezium's topics. */
@NullMarked
package dev.lockstep.publish;

import org.jspecify.annotations.NullMarked;
