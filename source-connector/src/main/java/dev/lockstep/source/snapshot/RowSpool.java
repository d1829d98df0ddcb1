package dev.lockstep.source.snapshot;

import com.fasterxml.jackson.core.util.ByteArrayBuilder;
import dev.lockstep.common.wire.CopiedRows;
import dev.lockstep.common.wire.RowBytes;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import org.jspecify.annotations.Nullable;

/**
 * Buffers a whole table's rows between the read and Kafka, in bounded memory. All but the latest go
 * to an {@link EncryptedFile}.
 */
final class RowSpool implements AutoCloseable {
  private static final long MEMORY_BYTES = 2 << 20;

  /** The disk space to leave free for the worker's other files. */
  static final long RESERVE_BYTES = 16 << 20;

  /** Receives the spooled rows, one part at a time. */
  interface Parts {
    void accept(CopiedRows rows) throws InterruptedException;
  }

  /** Takes a part if it can do so without waiting, and says whether it has. */
  interface Outlet {
    boolean offer(CopiedRows rows) throws InterruptedException;
  }

  private final Path directory;
  private final long reserve;
  private final Deque<CopiedRows> latest = new ArrayDeque<>();
  private long estimatedBytes;
  private long partsWritten;
  private @Nullable EncryptedFile file;

  RowSpool(Path directory, long reserve) {
    this.directory = directory;
    this.reserve = reserve;
  }

  void add(CopiedRows rows) throws IOException {
    if (estimatedBytes > MEMORY_BYTES) {
      writeLatest();
    }
    latest.add(rows);
    estimatedBytes += rows.estimatedBytes();
  }

  /** Passes on as many parts as the outlet takes, unless earlier ones are in the file. */
  void offerTo(Outlet outlet) throws InterruptedException {
    while (file == null && !latest.isEmpty() && outlet.offer(latest.element())) {
      estimatedBytes -= latest.remove().estimatedBytes();
    }
  }

  /** Gives back the parts that are left, in their order. */
  void drain(Parts parts) throws IOException, InterruptedException {
    if (file != null) {
      DataInputStream in = new DataInputStream(file.read());
      for (long i = 0; i < partsWritten; i++) {
        parts.accept(read(in));
      }
    }
    for (CopiedRows rows : latest) {
      parts.accept(rows);
    }
  }

  private void writeLatest() throws IOException {
    if (file == null) {
      file = new EncryptedFile(directory);
    }
    if (directory.toFile().getUsableSpace() - estimatedBytes < reserve) {
      throw new IOException("the disk is nearly full after %d MB".formatted(file.size() >> 20));
    }
    DataOutputStream out = new DataOutputStream(file.append());
    for (CopiedRows rows : latest) {
      write(out, rows);
    }
    out.flush();
    partsWritten += latest.size();
    latest.clear();
    estimatedBytes = 0;
  }

  private static void write(DataOutputStream out, CopiedRows rows) throws IOException {
    byte[] bytes;
    if (rows instanceof CopiedRows.Single single) {
      ByteArrayBuilder row = new ByteArrayBuilder();
      RowBytes.write(row, single.row(), null);
      bytes = row.toByteArray();
    } else {
      bytes = ((CopiedRows.Packed) rows).pack();
    }
    out.writeBoolean(rows instanceof CopiedRows.Single);
    out.writeInt(bytes.length);
    out.write(bytes);
  }

  private static CopiedRows read(DataInputStream in) throws IOException {
    boolean single = in.readBoolean();
    byte[] bytes = new byte[in.readInt()];
    in.readFully(bytes);
    return single
        ? new CopiedRows.Single(RowBytes.read(ByteBuffer.wrap(bytes), null))
        : new CopiedRows.Packed(bytes);
  }

  @Override
  public void close() throws IOException {
    if (file != null) {
      file.close();
    }
  }
}
