package dev.lockstep.source.snapshot;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.lockstep.common.value.Row;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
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

  private static final int NULL = 0;
  private static final int NUMBER = 1;
  private static final int TEXT = 2;
  private static final int BYTES = 3;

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
        List<Row> rows = new ArrayList<>();
        for (int left = in.readInt(); left > 0; left--) {
          rows.add(read(in));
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
    DataOutputStream out = new DataOutputStream(file.append());
    out.writeInt(part.size());
    for (Row row : part) {
      write(out, row);
    }
    out.flush();
    partsWritten++;
    part.clear();
    estimatedBytes = 0;
  }

  private static void write(DataOutputStream out, Row row) throws IOException {
    out.writeInt(row.size());
    for (int i = 0; i < row.size(); i++) {
      Object value = row.get(i);
      if (value == null) {
        out.write(NULL);
      } else if (value instanceof Long number) {
        out.write(NUMBER);
        out.writeLong(number);
      } else {
        byte[] bytes = value instanceof String text ? text.getBytes(UTF_8) : (byte[]) value;
        out.write(value instanceof String ? TEXT : BYTES);
        out.writeInt(bytes.length);
        out.write(bytes);
      }
    }
  }

  private static Row read(DataInputStream in) throws IOException {
    @Nullable Object[] values = new Object[in.readInt()];
    for (int i = 0; i < values.length; i++) {
      int tag = in.readByte();
      if (tag == NUMBER) {
        values[i] = in.readLong();
      } else if (tag != NULL) {
        byte[] bytes = new byte[in.readInt()];
        in.readFully(bytes);
        values[i] = tag == TEXT ? new String(bytes, UTF_8) : bytes;
      }
    }
    return new Row(values);
  }

  @Override
  public void close() throws IOException {
    if (file != null) {
      file.close();
    }
  }
}
