package dev.lockstep.common.rows;

import dev.lockstep.common.table.Buckets;
import dev.lockstep.common.table.Layout;
import dev.lockstep.common.table.Names;
import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.common.value.ColumnDefinition;
import java.util.List;

/**
 * The expression for a row's hash: the first 64 bits of the SHA-256 of its stored columns. It is
 * NULL if their text does not fit {@code max_allowed_packet}.
 */
final class RowHash {
  private RowHash() {}

  static String of(TableDefinition definition, List<Integer> stored, Layout layout) {
    return "CAST(CONV(LEFT(SHA2("
        + text(definition, stored, layout)
        + ",256),16),16,10) AS UNSIGNED)";
  }

  /** The number by which a row falls into one of the {@link Buckets}. */
  static String crc(TableDefinition definition, List<Integer> stored, Layout layout) {
    return "CRC32("
        + text(definition, layout.key().isEmpty() ? stored : layout.key(), layout)
        + ")";
  }

  private static String text(TableDefinition definition, List<Integer> columns, Layout layout) {
    StringBuilder fields = new StringBuilder("''");
    for (int i : columns) {
      ColumnDefinition column = definition.columns().get(i);

      String name = Names.quote(column.name());
      // CONCAT_WS skips NULLs, so either 'N' or the value takes the column's place.
      if (column.nullable()) {
        fields.append(",IF(").append(name).append(" IS NULL,'N',NULL)");
      }
      fields.append(',').append(layout.columns().get(i).type().hash(name));
    }
    return "CONCAT_WS(','," + fields + ")";
  }
}
