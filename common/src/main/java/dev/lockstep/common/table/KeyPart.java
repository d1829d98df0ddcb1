package dev.lockstep.common.table;

/**
 * One column of the key that identifies a table's rows.
 *
 * @param prefix how many leading characters or bytes are indexed; 0 for the whole column
 */
public record KeyPart(String column, int prefix, boolean descending) {}
