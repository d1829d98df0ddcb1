package dev.lockstep.common.stream;

/**
 * A transient error that a task is waiting out.
 *
 * @param what completes "waiting for", and holds no row value
 * @param since in epoch milliseconds
 */
public record Outage(String what, long since) {}
