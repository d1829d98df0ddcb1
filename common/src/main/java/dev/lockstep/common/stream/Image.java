package dev.lockstep.common.stream;

import dev.lockstep.common.table.Layout;
import dev.lockstep.common.value.Row;

/** A row in a message. Without schemas only the table's layout says how to read its values. */
public interface Image {

  Row row(Layout layout);

  /** Roughly the bytes of heap that it takes. */
  long weight();

  /** An image whose values are known as they are. */
  record Plain(Row row) implements Image {
    @Override
    public Row row(Layout layout) {
      return row;
    }

    @Override
    public long weight() {
      return row.weight();
    }
  }
}
