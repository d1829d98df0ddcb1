/** Connecting to MySQL: settings, TLS, preflight checks, and which failures are worth a retry. */
@NullMarked
package dev.lockstep.common.mysql;

import org.jspecify.annotations.NullMarked;
