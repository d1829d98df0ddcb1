package dev.lockstep.common.wire;

import dev.lockstep.common.table.Layout;
import dev.lockstep.common.value.Row;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Packs a table's rows as they are read, so that each is garbage a moment later and only compressed
 * bytes wait for the stream. It numbers no record, so it needs no hold on the stream.
 */
public final class RowPacker {
  private final Layout layout;
  private final PackContent content;
  private final Consumer<CopiedRows> out;

  /** The next record's first row, which is packed only once a second one joins it. */
  private @Nullable Row first;

  RowPacker(Layout layout, PackContent content, Consumer<CopiedRows> out) {
    this.layout = layout;
    this.content = content;
    this.out = out;
  }

  public void add(Row row) {
    long mostBytes = RowBytes.mostBytes(row);
    if (first != null && content.holds(mostWith(first) + mostBytes, 2)) {
      content.begin(layout);
      content.add(first);
      first = null;
    }
    if (content.count() > 0 && content.holds(mostBytes, 1)) {
      content.add(row);
    } else {
      flush();
      first = row;
    }
    if (content.full()) {
      flush();
    }
  }

  private long mostWith(Row row) {
    return PackWriter.mostHeaderBytes(layout.table(), layout.fingerprint())
        + RowBytes.mostBytes(row);
  }

  /** Passes on the rows that are left. */
  public void flush() {
    if (first != null) {
      out.accept(new CopiedRows.Single(first));
      first = null;
    } else if (content.count() > 0) {
      out.accept(new CopiedRows.Packed(content.compress()));
      content.clear();
    }
  }
}
