/** Classifies the statements in the binlog, and finds the tables that they touch. */
@NullMarked
package dev.lockstep.common.ddl;

import org.jspecify.annotations.NullMarked;
