package dev.lockstep.common.wire;

import com.github.luben.zstd.RecyclingBufferPool;
import com.github.luben.zstd.Zstd;
import com.github.luben.zstd.ZstdException;
import com.github.luben.zstd.ZstdInputStreamNoFinalizer;
import dev.lockstep.common.stream.Image;
import dev.lockstep.common.stream.Message;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.value.Row;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Reads what a {@link PackWriter} wrote. Anything else is refused with an {@link
 * IllegalArgumentException} that quotes no value.
 */
final class PackReader {
  private static final Set<String> OPS = Set.of("c", "u", "d");

  private record Named(TableId table, String fingerprint) {}

  /** The rows of a pack, in their order. */
  interface Rows {
    boolean hasMore();

    /** The next row, which may repeat values of the reference row. */
    Row next(@Nullable Row reference);
  }

  private record Binary(ByteBuffer content) implements Rows {
    @Override
    public boolean hasMore() {
      return content.hasRemaining();
    }

    @Override
    public Row next(@Nullable Row reference) {
      return RowBytes.read(content, reference);
    }
  }

  private PackReader() {}

  /** Opens a record's pack, which has at least one message and says how large it is. */
  static List<? extends Message> read(byte[] pack) {
    byte[] content;
    try {
      long size = pack.length == 0 ? -1 : Zstd.getFrameContentSize(pack);
      if (size < 0) {
        throw damaged("it does not say its size");
      } else if (size > RecordEncoder.MAX_RECORD_BYTES) {
        throw new IllegalArgumentException(
            "its pack opens to more than " + RecordEncoder.MAX_RECORD_BYTES + " bytes");
      }
      content = Zstd.decompress(pack, (int) size);
    } catch (ZstdException e) {
      throw damaged(e.getMessage());
    }
    return messages(content);
  }

  /** Opens a pack that came in fragments, and may have any size. */
  static List<? extends Message> read(InputStream pack) {
    try (InputStream in = new ZstdInputStreamNoFinalizer(pack, RecyclingBufferPool.INSTANCE)) {
      return messages(in.readAllBytes());
    } catch (IOException e) {
      throw damaged(e.getMessage());
    }
  }

  private static IllegalArgumentException damaged(@Nullable String how) {
    return new IllegalArgumentException("its pack is damaged (" + how + ")");
  }

  private static List<? extends Message> messages(byte[] opened) {
    ByteBuffer content = ByteBuffer.wrap(opened);
    Row header = RowBytes.read(content, null);
    if (header.equals(new Row(PackWriter.JSON))) {
      InputStream json = new ByteArrayInputStream(opened, content.position(), content.remaining());
      return List.of(Json.read(json, Message.class));
    } else if (header.size() == PackWriter.ROWS_HEADER_VALUES
        && text(header, 0).equals(PackWriter.ROWS)) {
      return List.of(new Message.Rows(table(header), text(header, 3), images(new Binary(content))));
    }
    return changes(new Binary(content.rewind()));
  }

  static List<Image> images(Rows in) {
    List<Image> rows = new ArrayList<>();
    while (in.hasMore()) {
      rows.add(new Image.Plain(in.next(null)));
    }
    return rows;
  }

  static List<Message.Change> changes(Rows in) {
    List<Message.Change> changes = new ArrayList<>();
    List<Named> tables = new ArrayList<>();
    PackedPositions positions = new PackedPositions();
    Row header = null;
    do {
      header = in.next(header);
      if (header.size() != PackWriter.CHANGE_HEADER_VALUES
          || !(header.get(0) instanceof String op && OPS.contains(op))
          || !(header.get(4) instanceof Long cascades)
          || !(header.get(5) instanceof Long time)) {
        throw malformedHeader();
      }
      Named named = named(header, tables);
      Object txn = header.get(6);
      Object end = header.get(7);
      Row before = op.equals("c") ? null : in.next(null);
      Row after = op.equals("d") ? null : in.next(before);
      changes.add(
          new Message.Change(
              named.table(),
              named.fingerprint(),
              before == null ? null : new Image.Plain(before),
              after == null ? null : new Image.Plain(after),
              cascades != 0,
              time,
              txn == null ? null : positions.readTxn(txn),
              end == null ? null : positions.readEnd(end)));
    } while (in.hasMore());
    return changes;
  }

  private static TableId table(Row header) {
    return new TableId(text(header, 1), text(header, 2));
  }

  /** A header names its table, or gives the number of one that an earlier header has named. */
  private static Named named(Row header, List<Named> earlier) {
    if (header.get(1) instanceof Long number && number >= 0 && number < earlier.size()) {
      return earlier.get(number.intValue());
    }
    Named named = new Named(table(header), text(header, 3));
    earlier.add(named);
    return named;
  }

  private static String text(Row header, int place) {
    if (header.get(place) instanceof String text) {
      return text;
    }
    throw malformedHeader();
  }

  static IllegalArgumentException malformedHeader() {
    return new IllegalArgumentException("its pack has a malformed header");
  }
}
