package dev.lockstep.publish.tables;

import dev.lockstep.common.table.Column;
import dev.lockstep.common.value.ColumnType;
import dev.lockstep.common.value.ColumnTypes;
import dev.lockstep.common.value.FloatType;
import dev.lockstep.common.value.Row;
import org.jspecify.annotations.Nullable;

/**
 * What a column's field depends on. It is stored as JSON, so its components' names are part of the
 * format.
 *
 * @param type as {@link ColumnType#describe} gives it, with exact labels
 * @param declared as the table's definition has it, without labels; "" if that is not known
 * @param defaultValue a row of one value, as the stream carries it; only if the column is NOT NULL
 */
public record PublishedColumn(
    String name,
    String type,
    String declared,
    boolean virtual,
    boolean optional,
    @Nullable Row defaultValue) {

  /** All that a table map says of a column. */
  static PublishedColumn of(Column column, boolean inKey) {
    ColumnType type = column.type();
    String described = type instanceof FloatType ? type.signature() : type.describe();
    return new PublishedColumn(column.name(), described, "", false, !inKey, null);
  }

  /** This column with the NOT NULL and the default that a definition gave it. */
  PublishedColumn declaredAs(PublishedColumn other) {
    return new PublishedColumn(
        name,
        type,
        other.declared,
        other.virtual,
        other.optional,
        type.equals(other.type) ? other.defaultValue : null);
  }

  PublishedColumn nullable() {
    return new PublishedColumn(name, type, declared, virtual, true, null);
  }

  public ColumnType columnType() {
    return ColumnTypes.parse(type);
  }
}
