package dev.lockstep.common.wire;

import com.fasterxml.jackson.core.util.ByteArrayBuilder;
import com.github.luben.zstd.ZstdCompressCtx;
import com.github.luben.zstd.ZstdOutputStreamNoFinalizer;
import dev.lockstep.common.stream.Image;
import dev.lockstep.common.stream.Message;
import dev.lockstep.common.value.Row;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.Objects;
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
  private static final int ZSTD_LEVEL = 1;

  private final OutputStream out;
  private @Nullable Row lastHeader;

  PackWriter(OutputStream out) {
    this.out = out;
  }

  /** Makes a pack of what a writer has put into the buffer. */
  static byte[] compress(ByteArrayBuilder content) {
    try (ZstdCompressCtx zstd = new ZstdCompressCtx()) {
      return zstd.setLevel(ZSTD_LEVEL).setChecksum(true).compress(content.toByteArray());
    }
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

  /**
   * The most content that comes of rows with this estimated size. A character takes up to three
   * bytes.
   */
  static long mostBytes(long estimatedBytes) {
    return 3 * estimatedBytes;
  }

  /** Writes to a buffer, which cannot fail. */
  void add(Message message) {
    try {
      write(message);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private void write(Message message) throws IOException {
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
    Row header =
        new Row(
            change.op(),
            change.table().database(),
            change.table().name(),
            change.fingerprint(),
            change.cascades() ? 1L : 0L,
            change.time(),
            Objects.toString(change.txn(), null),
            Objects.toString(change.position(), null));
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

  private static Row rowOf(Image image) {
    return ((Image.Plain) image).row();
  }
}
