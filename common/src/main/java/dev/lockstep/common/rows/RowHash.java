package dev.lockstep.common.rows;

import dev.lockstep.common.schema.ColumnClause;
import dev.lockstep.common.schema.CreateTable;
import dev.lockstep.common.table.Layout;
import dev.lockstep.common.table.Names;
import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.common.value.ColumnDefinition;

/**
 * The expression for a row's hash: the first 64 bits of the SHA-256 of its stored columns. It is
 * NULL if their text does not fit {@code max_allowed_packet}.
 */
final class RowHash {
  private RowHash() {}

  static String of(TableDefinition definition, CreateTable parsed, Layout layout) {
    StringBuilder fields = new StringBuilder("''");
    for (int i = 0; i < layout.columns().size(); i++) {
      ColumnDefinition column = definition.columns().get(i);
      if (column.generated()
          && parsed.column(column.name()).filter(ColumnClause::isVirtual).isPresent()) {
        continue;
      }
      String name = Names.quote(column.name());
      // CONCAT_WS skips NULLs, so either 'N' or the value takes the column's place.
      if (column.nullable()) {
        fields.append(",IF(").append(name).append(" IS NULL,'N',NULL)");
      }
      fields.append(',').append(layout.columns().get(i).type().hash(name));
    }
    return "CAST(CONV(LEFT(SHA2(CONCAT_WS(','," + fields + "),256),16),16,10) AS UNSIGNED)";
  }
}
