package dev.lockstep.common.wire;

import com.github.luben.zstd.RecyclingBufferPool;
import com.github.luben.zstd.ZstdInputStreamNoFinalizer;
import dev.lockstep.common.position.Position;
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
import org.jspecify.annotations.Nullable;

/**
 * Reads what a {@link PackWriter} wrote. Anything else is refused with an {@link
 * IllegalArgumentException} that quotes no value.
 */
final class PackReader {
  private static final int ROWS_HEADER_VALUES = 4;
  private static final int CHANGE_HEADER_VALUES = 8;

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

  /** Gives at least one message. A pack that opens to more than {@code maxBytes} is refused. */
  static List<? extends Message> read(InputStream pack, int maxBytes) {
    ByteBuffer content = ByteBuffer.wrap(decompress(pack, maxBytes));
    Row header = RowBytes.read(content, null);
    if (header.equals(new Row(PackWriter.JSON))) {
      InputStream json =
          new ByteArrayInputStream(content.array(), content.position(), content.remaining());
      return List.of(Json.read(json, Message.class));
    } else if (header.size() == ROWS_HEADER_VALUES && text(header, 0).equals(PackWriter.ROWS)) {
      return List.of(new Message.Rows(table(header), text(header, 3), images(new Binary(content))));
    }
    return changes(new Binary(content.rewind()));
  }

  private static byte[] decompress(InputStream pack, int maxBytes) {
    try (InputStream in = new ZstdInputStreamNoFinalizer(pack, RecyclingBufferPool.INSTANCE)) {
      byte[] content = in.readNBytes(maxBytes);
      if (in.read() >= 0) {
        throw new IllegalArgumentException("its pack opens to more than " + maxBytes + " bytes");
      }
      return content;
    } catch (IOException e) {
      throw new IllegalArgumentException("its pack is damaged (" + e.getMessage() + ")");
    }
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
    Row header = null;
    do {
      header = in.next(header);
      if (header.size() != CHANGE_HEADER_VALUES
          || !(header.get(0) instanceof String op && List.of("c", "u", "d").contains(op))
          || !(header.get(4) instanceof Long cascades)
          || !(header.get(5) instanceof Long time)) {
        throw malformedHeader();
      }
      Row before = op.equals("c") ? null : in.next(null);
      Row after = op.equals("d") ? null : in.next(before);
      changes.add(
          new Message.Change(
              table(header),
              text(header, 3),
              before == null ? null : new Image.Plain(before),
              after == null ? null : new Image.Plain(after),
              cascades != 0,
              time,
              position(header, 6),
              position(header, 7)));
    } while (in.hasMore());
    return changes;
  }

  private static TableId table(Row header) {
    return new TableId(text(header, 1), text(header, 2));
  }

  private static @Nullable Position position(Row header, int place) {
    return header.get(place) == null ? null : Position.parse(text(header, place));
  }

  private static String text(Row header, int place) {
    if (header.get(place) instanceof String text) {
      return text;
    }
    throw malformedHeader();
  }

  private static IllegalArgumentException malformedHeader() {
    return new IllegalArgumentException("its pack has a malformed header");
  }
}
