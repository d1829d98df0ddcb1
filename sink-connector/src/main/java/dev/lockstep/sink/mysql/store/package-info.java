/** The state tables on the target. */
@NullMarked
package dev.lockstep.sink.mysql.store;

import org.jspecify.annotations.NullMarked;
