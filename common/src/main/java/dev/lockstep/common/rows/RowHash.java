package dev.lockstep.common.rows;

import dev.lockstep.common.table.Buckets;
import dev.lockstep.common.table.Layout;
import dev.lockstep.common.table.Names;
import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.common.value.ColumnDefinition;
import dev.lockstep.common.value.ColumnType;
import dev.lockstep.common.value.JsonType;
import java.util.List;

/**
 * The expression for a row's hash: the first 64 bits of the SHA-256 of its stored columns. It is
 * NULL if their text does not fit {@code max_allowed_packet}.
 */
final class RowHash {
  private RowHash() {}

  static String of(
      TableDefinition definition, List<Integer> stored, Layout layout, boolean jsonTypes) {
    return "CAST(CONV(LEFT(SHA2("
        + text(definition, stored, layout, jsonTypes)
        + ",256),16),16,10) AS UNSIGNED)";
  }

  /**
   * The number by which a row falls into one of the {@link Buckets}. It leaves out JSON's types.
   */
  static String crc(TableDefinition definition, List<Integer> stored, Layout layout) {
    return "CRC32("
        + text(definition, layout.key().isEmpty() ? stored : layout.key(), layout, false)
        + ")";
  }

  private static String text(
      TableDefinition definition, List<Integer> columns, Layout layout, boolean jsonTypes) {
    StringBuilder fields = new StringBuilder("''");
    for (int i : columns) {
      ColumnDefinition column = definition.columns().get(i);

      String name = Names.quote(column.name());
      // CONCAT_WS skips NULLs, so either 'N' or the value takes the column's place.
      if (column.nullable()) {
        fields.append(",IF(").append(name).append(" IS NULL,'N',NULL)");
      }
      ColumnType type = layout.columns().get(i).type();
      fields
          .append(',')
          .append(
              !jsonTypes && type instanceof JsonType json
                  ? json.hashOfText(name)
                  : type.hash(name));
    }
    return "CONCAT_WS(','," + fields + ")";
  }
}
