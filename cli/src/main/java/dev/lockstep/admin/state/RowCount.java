package dev.lockstep.admin.state;

/** The rows that a target table holds: counted, or else InnoDB's estimate. */
public record RowCount(long rows, boolean exact) {}
