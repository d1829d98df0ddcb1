package dev.lockstep.common.state;

import java.time.Instant;

/**
 * Something that keeps a running sink from going on.
 *
 * @param what completes "waiting for", and holds no row value
 */
public record Wait(String what, Instant since) {}
