package dev.lockstep.common.stream;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonValue;
import com.fasterxml.jackson.databind.annotation.JsonDeserialize;
import dev.lockstep.common.Refusal;
import dev.lockstep.common.table.Layout;
import dev.lockstep.common.value.Row;

/**
 * A row in a message. A converter without schemas loses the values' types, so reading them takes
 * the table's layout.
 */
@JsonDeserialize(as = Image.Plain.class)
public interface Image {

  Row row(Layout layout);

  /** Roughly the bytes of heap that it takes. */
  long estimatedBytes();

  /**
   * The refusal for values that do not suit the columns, although their record has the layout's
   * fingerprint.
   */
  static Refusal layoutMismatch(Layout layout) {
    return new Refusal(
        "A record of %s has values that do not suit its columns, so something changed it on its way. Use the source's converter, and move the sink's offset past the record to copy the tables again."
            .formatted(layout.table()));
  }

  /** An image whose values already have their Java types, and need only be checked. */
  record Plain(@JsonValue Row row) implements Image {
    @JsonCreator(mode = JsonCreator.Mode.DELEGATING)
    public Plain {}

    @Override
    public Row row(Layout layout) {
      if (row.size() != layout.columns().size()) {
        throw layoutMismatch(layout);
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
          throw layoutMismatch(layout);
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
