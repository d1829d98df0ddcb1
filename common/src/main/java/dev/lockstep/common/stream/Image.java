package dev.lockstep.common.stream;

import dev.lockstep.common.Refusal;
import dev.lockstep.common.table.Layout;
import dev.lockstep.common.value.Row;

/** A row in a message. Without schemas only the table's layout says how to read its values. */
public interface Image {

  Row row(Layout layout);

  /** Roughly the bytes of heap that it takes. */
  long estimatedBytes();

  /** For values that do not suit the columns although their record has the layout's fingerprint. */
  static Refusal misfit(Layout layout) {
    return new Refusal(
        "A record of %s has values that do not suit its columns, so something changed it on its way. Use the source's converter, and move the sink's offset past the record to copy the tables again."
            .formatted(layout.table()));
  }

  /** An image whose values are known as they are. */
  record Plain(Row row) implements Image {
    @Override
    public Row row(Layout layout) {
      if (row.size() != layout.columns().size()) {
        throw misfit(layout);
      }
      for (int i = 0; i < row.size(); i++) {
        Object value = row.get(i);
        boolean fits =
            switch (layout.columns().get(i).type().wireType()) {
              case LONG -> value instanceof Long;
              case STRING -> value instanceof String;
              case BYTES -> value instanceof byte[];
            };
        if (!fits && value != null) {
          throw misfit(layout);
        }
      }
      return row;
    }

    @Override
    public long estimatedBytes() {
      return row.estimatedBytes();
    }
  }
}
