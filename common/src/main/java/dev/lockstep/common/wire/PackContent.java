package dev.lockstep.common.wire;

import com.fasterxml.jackson.core.util.ByteArrayBuilder;
import com.github.luben.zstd.ZstdCompressCtx;
import dev.lockstep.common.stream.Message;
import dev.lockstep.common.table.Layout;
import dev.lockstep.common.value.Row;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;

/** The content of a pack that is being filled, within its limits. */
final class PackContent {
  /** A reader opens a pack whole, and its rows then take about this much heap at most. */
  private static final int FULL_HEAP_BYTES = 1 << 20;

  /** Even as Base64 this is under 512 KB, from which G1 gives an array a heap region of its own. */
  private static final int FULL_BYTES = 360_000;

  private final int maxRows;
  private final int maxBytes;
  private final ByteArrayBuilder bytes = new ByteArrayBuilder();
  private final PackWriter writer = new PackWriter(bytes);
  private int count;
  private int size;
  private long heapBytes;

  /** A change counts as one row. */
  PackContent(int maxRows, int maxBytes) {
    this.maxRows = maxRows;
    this.maxBytes = maxBytes;
  }

  /** Whether so many more rows fit, if they add at most so many bytes. */
  boolean holds(long mostBytes, int rows) {
    return rows <= maxRows - count && size + mostBytes <= maxBytes;
  }

  boolean full() {
    return count == maxRows || heapBytes > FULL_HEAP_BYTES || size > FULL_BYTES;
  }

  int count() {
    return count;
  }

  int size() {
    return size;
  }

  /** Empties a pack of copied rows, so that its buffer serves the next. */
  void clear() {
    bytes.reset();
    size = 0;
    count = 0;
    heapBytes = 0;
  }

  /** Begins a pack of copied rows. */
  void begin(Layout layout) {
    add(new Message.Rows(layout.table(), layout.fingerprint(), List.of()));
    count = 0;
  }

  void add(Row copied) {
    try {
      RowBytes.write(bytes, copied, null);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    added(copied.estimatedBytes());
  }

  void add(Message message) {
    try {
      writer.write(message);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    added(message.estimatedBytes());
  }

  private void added(long estimatedBytes) {
    count++;
    size = bytes.size();
    heapBytes += estimatedBytes;
  }

  /** Call it once, after the last row has been added. */
  byte[] compress() {
    try (ZstdCompressCtx zstd = new ZstdCompressCtx()) {
      return zstd.setLevel(PackWriter.ZSTD_LEVEL).setChecksum(true).compress(bytes.toByteArray());
    }
  }
}
