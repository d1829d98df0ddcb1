package dev.lockstep.common.wire;

import dev.lockstep.common.stream.Message;
import dev.lockstep.common.table.Layout;
import dev.lockstep.common.value.Row;
import java.util.List;

/** The copied rows of one record, as a {@link RowPacker} has prepared them. */
public sealed interface CopiedRows {
  /** A pack of the table that holds no row. */
  static CopiedRows none(Layout layout) {
    PackContent content = new PackContent(1, RecordEncoder.MAX_RECORD_BYTES);
    content.begin(layout);
    return new Packed(content.compress());
  }

  List<Row> rows(Layout layout);

  /** Roughly the bytes of heap that they take in this form. */
  long estimatedBytes();

  /** Several rows, compressed. */
  @SuppressWarnings("ArrayRecordComponent") // Packs are neither compared nor printed.
  record Packed(byte[] pack) implements CopiedRows {
    @Override
    public List<Row> rows(Layout layout) {
      Message.Rows opened = (Message.Rows) PackReader.read(pack).get(0);
      return opened.rows().stream().map(image -> image.row(layout)).toList();
    }

    @Override
    public long estimatedBytes() {
      return pack.length;
    }
  }

  /** A row that shares its record with no other. A large one takes several fragments. */
  record Single(Row row) implements CopiedRows {
    @Override
    public List<Row> rows(Layout layout) {
      return List.of(row);
    }

    @Override
    public long estimatedBytes() {
      return row.estimatedBytes();
    }
  }
}
