/** Runs DDL on the target. */
@NullMarked
package dev.lockstep.sink.mysql.ddl;

import org.jspecify.annotations.NullMarked;
