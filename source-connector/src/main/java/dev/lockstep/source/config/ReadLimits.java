package dev.lockstep.source.config;

import java.time.Duration;

/**
 * How much views may burden the source and the stream. A rate of 0 is no limit.
 *
 * @param maxHold how long one view may hold the stream
 */
public record ReadLimits(int copyRate, int checksumRate, int busyThreads, Duration maxHold) {}
