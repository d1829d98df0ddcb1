/** Statements in the binlog: what they are, what they touch, and how a target replays them. */
@NullMarked
package dev.lockstep.common.ddl;

import org.jspecify.annotations.NullMarked;
