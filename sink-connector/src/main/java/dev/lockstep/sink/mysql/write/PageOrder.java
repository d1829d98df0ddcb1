package dev.lockstep.sink.mysql.write;

import dev.lockstep.common.table.Layout;
import dev.lockstep.common.value.IntegerType;
import dev.lockstep.common.value.Row;
import dev.lockstep.sink.mysql.write.WriteStep.Touched;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;

/**
 * Orders keys nearly as InnoDB does, so that the rows of one page are written together. It knows no
 * collation, and no result depends on it.
 */
final class PageOrder implements Comparator<Touched> {
  /** For each part of the key, whether its text is a number, which is larger if it is longer. */
  private final boolean[] numeric;

  private PageOrder(Layout layout) {
    numeric = new boolean[layout.key().size()];
    for (int part = 0; part < numeric.length; part++) {
      numeric[part] = layout.type(layout.key().get(part)) instanceof IntegerType;
    }
  }

  static void sort(List<Touched> rows, Layout layout) {
    // InnoDB takes the values of a declared FTS_DOC_ID only in the order in which the source did.
    if (rows.size() > 1 && !layout.names().contains("FTS_DOC_ID")) {
      rows.sort(new PageOrder(layout));
    }
  }

  @Override
  public int compare(Touched a, Touched b) {
    int order = 0;
    for (int part = 0; order == 0 && part < numeric.length; part++) {
      order = compare(a.key(), b.key(), part);
    }
    return order;
  }

  private int compare(Row a, Row b, int part) {
    if (a.get(part) instanceof Long x && b.get(part) instanceof Long y) {
      return Long.compare(x, y);
    } else if (a.get(part) instanceof String x && b.get(part) instanceof String y) {
      return numeric[part] && x.length() != y.length() ? x.length() - y.length() : x.compareTo(y);
    }
    return Arrays.compareUnsigned((byte[]) a.get(part), (byte[]) b.get(part));
  }
}
