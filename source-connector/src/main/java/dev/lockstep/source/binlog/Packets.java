package dev.lockstep.source.binlog;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.sql.SQLException;

/** The packets that answer a dump request: one event each, or an error. */
final class Packets {
  static final int LARGEST = 0xFFFFFF;
  private static final int HEADER = 4;
  private static final int ERROR_HEADER = 9;

  private final InputStream in;
  private final ReadBuffer buffer = new ReadBuffer();

  Packets(InputStream in) {
    this.in = in;
  }

  /**
   * @throws SQLException with the error that the server sent
   */
  Event next() throws IOException, SQLException {
    int length = nextPacket();
    byte[] bytes = buffer.bytes();
    int from = buffer.at() - length;
    if (length >= ERROR_HEADER && bytes[from] == (byte) 0xFF) {
      throw new SQLException(
          new String(bytes, from + ERROR_HEADER, length - ERROR_HEADER, UTF_8),
          "HY000",
          (int) Event.littleEndian(bytes, from + 1, 2));
    }
    if (length == 0 || bytes[from] != 0) {
      throw new EOFException("The server ended the binlog stream");
    }
    return length < LARGEST ? new Event(bytes, from + 1, from + length) : join(bytes, from + 1);
  }

  /** A large event comes as full packets and then a shorter one, which may be empty. */
  private Event join(byte[] first, int from) throws IOException {
    long size = Event.littleEndian(first, from + Event.SIZE_AT, 4);
    int filled = LARGEST - 1;
    if (size < filled || size > Event.LARGEST) {
      throw Event.damaged("its size is wrong");
    }
    byte[] whole = new byte[(int) size];
    System.arraycopy(first, from, whole, 0, filled);
    int length;
    do {
      length = nextPacket();
      if (length > size - filled) {
        throw Event.damaged("its size is wrong");
      }
      System.arraycopy(buffer.bytes(), buffer.at() - length, whole, filled, length);
      filled += length;
    } while (length == LARGEST);
    return new Event(whole, 0, filled);
  }

  /** Returns the payload's length; it ends where the buffer now stands. */
  private int nextPacket() throws IOException {
    take(HEADER);
    int length = (int) Event.littleEndian(buffer.bytes(), buffer.at() - HEADER, 3);
    take(length);
    return length;
  }

  private void take(int length) throws IOException {
    if (!buffer.fill(in, length)) {
      throw new EOFException("The server closed the binlog connection");
    }
    buffer.consume(length);
  }
}
