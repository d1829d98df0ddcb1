package dev.lockstep.common.stream;

import java.time.Instant;

/**
 * Something that a running task waits out: a transient error, a lock on the target, or heap.
 *
 * @param what completes "waiting for", and holds no row value
 */
public record Wait(String what, Instant since) {}
