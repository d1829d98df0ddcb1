package dev.lockstep.common.wire;

import com.github.luben.zstd.ZstdOutputStreamNoFinalizer;
import dev.lockstep.common.stream.Image;
import dev.lockstep.common.stream.Message;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.value.Row;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Writes messages as the content of a pack: each is a header row, and then its rows, all as {@link
 * RowBytes}. Only changes can share a pack, since the other messages reach to its end.
 */
final class PackWriter {
  /** The first value of the header of copied rows, and of a control message. */
  static final String ROWS = "r";

  static final String JSON = "json";

  /** Higher levels gain a few percent on rows, at twice the time. */
  static final int ZSTD_LEVEL = 1;

  static final int ROWS_HEADER_VALUES = 4;
  static final int CHANGE_HEADER_VALUES = 8;

  /** A table that an earlier header has named, and how many had been named before it. */
  private record Named(String fingerprint, Long number) {}

  private final OutputStream out;
  private final Map<TableId, Named> tables = new HashMap<>();
  private final PackedPositions positions = new PackedPositions();
  private long named;
  private @Nullable Row lastHeader;

  PackWriter(OutputStream out) {
    this.out = out;
  }

  /**
   * Writes the pack of one message, which never has to be in memory whole, and closes the stream.
   */
  static void stream(Message message, OutputStream pack) throws IOException {
    try (OutputStream content =
        new BufferedOutputStream(
            new ZstdOutputStreamNoFinalizer(pack, ZSTD_LEVEL).setChecksum(true))) {
      new PackWriter(content).write(message);
    }
  }

  /** The most that a header adds to a pack's content, apart from its positions. */
  static long mostHeaderBytes(TableId table, String fingerprint) {
    return RowBytes.MOST_TAG_BYTES * (CHANGE_HEADER_VALUES + 1)
        + 3L * (table.database().length() + table.name().length() + fingerprint.length());
  }

  /** The most that the change adds to a pack's content. */
  static long mostBytes(Message.Change change) {
    return mostHeaderBytes(change.table(), change.fingerprint())
        + (change.txn() == null ? 0 : change.txn().mostTextBytes())
        + (change.position() == null ? 0 : change.position().mostTextBytes())
        + (change.before() == null ? 0 : RowBytes.mostBytes(rowOf(change.before())))
        + (change.after() == null ? 0 : RowBytes.mostBytes(rowOf(change.after())));
  }

  void write(Message message) throws IOException {
    if (message instanceof Message.Change change) {
      write(change);
    } else if (message instanceof Message.Rows rows) {
      RowBytes.write(
          out,
          new Row(ROWS, rows.table().database(), rows.table().name(), rows.fingerprint()),
          null);
      for (Image row : rows.rows()) {
        RowBytes.write(out, rowOf(row), null);
      }
    } else {
      RowBytes.write(out, new Row(JSON), null);
      Json.write(message, out);
    }
  }

  private void write(Message.Change change) throws IOException {
    Row header = header(change);
    RowBytes.write(out, header, lastHeader);
    lastHeader = header;
    Row before = change.before() == null ? null : rowOf(change.before());
    if (before != null) {
      RowBytes.write(out, before, null);
    }
    if (change.after() != null) {
      RowBytes.write(out, rowOf(change.after()), before);
    }
  }

  private Row header(Message.Change change) {
    Named known = tables.get(change.table());
    Long number =
        known != null && known.fingerprint().equals(change.fingerprint()) ? known.number() : null;
    if (number == null) {
      tables.put(change.table(), new Named(change.fingerprint(), named++));
    }
    return new Row(
        change.op(),
        number == null ? change.table().database() : number,
        number == null ? change.table().name() : null,
        number == null ? change.fingerprint() : null,
        change.cascades() ? 1L : 0L,
        change.time(),
        change.txn() == null ? null : positions.writeTxn(change.txn()),
        change.position() == null ? null : positions.writeEnd(change.position()));
  }

  private static Row rowOf(Image image) {
    return ((Image.Plain) image).row();
  }
}
