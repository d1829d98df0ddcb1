package dev.lockstep.common.value;

import org.jspecify.annotations.Nullable;

/**
 * What reading and writing a column's values depends on.
 *
 * @param type as {@code information_schema.COLUMNS.COLUMN_TYPE} prints it
 * @param collation null for a column without a character set
 * @param generated whether MySQL computes it, so that it is never written
 * @param autoUpdated whether it has {@code ON UPDATE CURRENT_TIMESTAMP}
 */
public record ColumnDefinition(
    String name,
    String type,
    @Nullable String collation,
    boolean nullable,
    boolean generated,
    boolean autoIncrement,
    boolean autoUpdated) {}
