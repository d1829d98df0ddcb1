/** Decides which tables to create, adopt or rebuild, and which DDL to replay. */
@NullMarked
package dev.lockstep.sink.schema;

import org.jspecify.annotations.NullMarked;
