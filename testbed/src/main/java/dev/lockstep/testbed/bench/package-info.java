/** The benchmark: Lockstep, Debezium and native MySQL on the same data in one run. */
@NullMarked
package dev.lockstep.testbed.bench;

import org.jspecify.annotations.NullMarked;
