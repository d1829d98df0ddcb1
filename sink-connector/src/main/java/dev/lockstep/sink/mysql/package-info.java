/** The destination that is a MySQL server: its connections, threads and fencing. */
@NullMarked
package dev.lockstep.sink.mysql;

import org.jspecify.annotations.NullMarked;
