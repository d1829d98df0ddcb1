package dev.lockstep.common.table;

import dev.lockstep.common.value.ColumnType;

/** One column of a row. */
public record Column(String name, ColumnType type) {}
