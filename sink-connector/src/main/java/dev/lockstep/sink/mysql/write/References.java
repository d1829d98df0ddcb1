package dev.lockstep.sink.mysql.write;

import dev.lockstep.common.table.ForeignKey;
import dev.lockstep.common.table.Layout;
import dev.lockstep.common.value.ColumnType;
import dev.lockstep.common.value.IntegerType;
import dev.lockstep.common.value.Row;
import dev.lockstep.common.value.StringType;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The parent rows that some child rows refer to through one foreign key. MySQL matches them by
 * collation, so any value whose equals are not known here may refer to every parent.
 */
final class References {
  /**
   * In these collations, two texts of printable ASCII are equal only if they differ in nothing but
   * letter case and trailing spaces.
   */
  private static final Pattern PLAIN_COLLATION =
      Pattern.compile(
          "binary|(ascii|latin1|utf8mb[34])_(bin|general_ci|unicode_ci|unicode_520_ci|0900_\\w+)"
              + "|latin1_swedish_ci");

  private final List<Integer> referenced;
  private final List<Integer> columns;
  private final Set<Row> values = new HashSet<>();
  private boolean mayReferToAny;

  References(ForeignKey key, Layout parent, Layout child) {
    referenced = parent.positionsOf(key.parentColumns());
    columns = child.positionsOf(key.columns());
    mayReferToAny =
        referenced.size() != columns.size()
            || !IntStream.range(0, columns.size())
                .allMatch(
                    i -> comparable(parent.type(referenced.get(i)), child.type(columns.get(i))));
  }

  private static boolean comparable(ColumnType parent, ColumnType child) {
    if (parent instanceof StringType from && child instanceof StringType to) {
      return from.collation().equals(to.collation())
          && PLAIN_COLLATION.matcher(to.collation().toString()).matches();
    }
    return parent instanceof IntegerType && parent.equals(child);
  }

  void note(@Nullable Row child) {
    if (child != null) {
      Row value = folded(child, columns);
      mayReferToAny |= value == null;
      if (value != null) {
        values.add(value);
      }
    }
  }

  boolean mayReferTo(Row parent) {
    Row value = folded(parent, referenced);
    return mayReferToAny || value == null || values.contains(value);
  }

  /** The row's values in a form that all their equals share; null if there is no such form. */
  private static @Nullable Row folded(Row row, List<Integer> positions) {
    @Nullable Object[] values = new Object[positions.size()];
    for (int i = 0; i < values.length; i++) {
      values[i] = row.get(positions.get(i));
      if (values[i] instanceof String text) {
        if (!isPrintableAscii(text)) {
          return null;
        }
        values[i] = text.stripTrailing().toLowerCase(Locale.ROOT);
      }
    }
    return new Row(values);
  }

  private static boolean isPrintableAscii(String text) {
    for (int i = 0; i < text.length(); i++) {
      if (text.charAt(i) < ' ' || text.charAt(i) > '~') {
        return false;
      }
    }
    return true;
  }
}
