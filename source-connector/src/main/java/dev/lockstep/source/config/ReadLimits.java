package dev.lockstep.source.config;

import java.time.Duration;

/**
 * Limits on the load that chunk reads put on the source and the stream. A rate of 0 is no limit.
 *
 * @param maxHold how long the stream may be held while a table is read in one piece
 */
public record ReadLimits(int copyRate, int checksumRate, int busyThreads, Duration maxHold) {}
