package dev.lockstep.source.snapshot;

import com.fasterxml.jackson.core.util.ByteArrayBuilder;
import dev.lockstep.common.value.Row;
import dev.lockstep.common.wire.RowBytes;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Buffers a whole table's rows between the read and Kafka, in bounded memory. All but the last part
 * go to an {@link EncryptedFile}.
 */
final class RowSpool implements AutoCloseable {
  private static final long PART_BYTES = 1 << 20;

  /** The disk space to leave free for the worker's other files. */
  static final long RESERVE_BYTES = 16 << 20;

  /** Receives the spooled rows, one part at a time. */
  interface Parts {
    void accept(List<Row> rows) throws InterruptedException;
  }

  private final Path directory;
  private final long reserve;
  private final List<Row> part = new ArrayList<>();
  private long estimatedBytes;
  private long partsWritten;
  private @Nullable EncryptedFile file;

  RowSpool(Path directory, long reserve) {
    this.directory = directory;
    this.reserve = reserve;
  }

  void add(Row row) throws IOException {
    if (estimatedBytes > PART_BYTES) {
      writePart();
    }
    part.add(row);
    estimatedBytes += row.estimatedBytes();
  }

  /** Gives all rows back in their order. */
  void drain(Parts parts) throws IOException, InterruptedException {
    if (file != null) {
      DataInputStream in = new DataInputStream(file.read());
      for (long i = 0; i < partsWritten; i++) {
        byte[] bytes = new byte[in.readInt()];
        in.readFully(bytes);
        List<Row> rows = new ArrayList<>();
        for (ByteBuffer written = ByteBuffer.wrap(bytes); written.hasRemaining(); ) {
          rows.add(RowBytes.read(written, null));
        }
        parts.accept(rows);
      }
    }
    parts.accept(part);
  }

  private void writePart() throws IOException {
    if (file == null) {
      file = new EncryptedFile(directory);
    }
    if (directory.toFile().getUsableSpace() - estimatedBytes < reserve) {
      throw new IOException("the disk is nearly full after %d MB".formatted(file.size() >> 20));
    }
    ByteArrayBuilder bytes = new ByteArrayBuilder();
    for (Row row : part) {
      RowBytes.write(bytes, row, null);
    }
    DataOutputStream out = new DataOutputStream(file.append());
    out.writeInt(bytes.size());
    out.write(bytes.toByteArray());
    out.flush();
    partsWritten++;
    part.clear();
    estimatedBytes = 0;
  }

  @Override
  public void close() throws IOException {
    if (file != null) {
      file.close();
    }
  }
}
