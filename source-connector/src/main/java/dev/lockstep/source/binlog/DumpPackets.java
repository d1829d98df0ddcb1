package dev.lockstep.source.binlog;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.lockstep.common.value.ByteReader;
import dev.lockstep.source.binlog.event.Event;
import dev.lockstep.source.binlog.event.ReadBuffer;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.sql.SQLException;

/**
 * Takes the events out of a dump's packets. Connector/J would copy each packet, while this lets an
 * event be decoded in the read buffer.
 */
final class DumpPackets {
  private static final int PACKET_HEADER = 4;

  /** A packet of this length is continued by the next one. */
  private static final int FULL_PACKET = 0xFFFFFF;

  private static final byte EVENT = 0;
  private static final byte ERROR = (byte) 0xFF;

  /** An error's message follows the marker, the error's number, a '#' and the SQLSTATE. */
  private static final int ERROR_MESSAGE_AT = 9;

  private final InputStream socket;
  private final ReadBuffer buffer = new ReadBuffer();

  DumpPackets(InputStream socket) {
    this.socket = socket;
  }

  /**
   * Returns the next event, which is valid until the next call.
   *
   * @throws SQLException if the server has sent an error
   */
  Event next() throws IOException, SQLException {
    int length = packetLength();
    if (length == FULL_PACKET) {
      return joined();
    }
    int at = take(length);
    byte[] bytes = buffer.bytes();
    if (length > ERROR_MESSAGE_AT && bytes[at] == ERROR) {
      String message = new String(bytes, at + ERROR_MESSAGE_AT, length - ERROR_MESSAGE_AT, UTF_8);
      throw new SQLException(message, "HY000", number(at + 1, 2));
    } else if (length == 0 || bytes[at] != EVENT) {
      throw new EOFException("The server ended the binlog stream");
    }
    return new Event(bytes, at + 1, at + length);
  }

  /** Reads an event that fills its first packet, into an array of just its size. */
  private Event joined() throws IOException {
    int at = take(FULL_PACKET);
    long size = Event.sizeAt(buffer.bytes(), at + 1);
    if (size < FULL_PACKET - 1 || size > Event.LARGEST) {
      throw ByteReader.damaged("its size is wrong");
    }
    byte[] whole = new byte[(int) size];
    int filled = FULL_PACKET - 1;
    System.arraycopy(buffer.bytes(), at + 1, whole, 0, filled);
    for (int length = FULL_PACKET; length == FULL_PACKET; filled += length) {
      length = packetLength();
      if (length > whole.length - filled) {
        throw ByteReader.damaged("its size is wrong");
      }
      at = take(length);
      System.arraycopy(buffer.bytes(), at, whole, filled, length);
    }
    return new Event(whole, 0, filled);
  }

  private int packetLength() throws IOException {
    return number(take(PACKET_HEADER), 3);
  }

  /** Consumes that many bytes, and returns where they begin in the buffer. */
  private int take(int length) throws IOException {
    if (!buffer.fill(socket, length)) {
      throw new EOFException("The server closed the binlog connection");
    }
    buffer.consume(length);
    return buffer.at() - length;
  }

  private int number(int at, int length) {
    return (int) new ByteReader(buffer.bytes(), at, at + length).unsigned(length);
  }
}
