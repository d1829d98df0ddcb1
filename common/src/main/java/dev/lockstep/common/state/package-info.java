/**
 * What a sink keeps on its target: its named locks, and the state tables. {@link
 * dev.lockstep.common.state.StateRepository} has the SQL for one sink's rows, and {@link
 * dev.lockstep.common.state.StateDatabases} the SQL that looks at all sinks of a server.
 */
@NullMarked
package dev.lockstep.common.state;

import org.jspecify.annotations.NullMarked;
