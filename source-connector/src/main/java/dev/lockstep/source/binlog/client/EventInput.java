package dev.lockstep.source.binlog.client;

import com.github.shyiko.mysql.binlog.io.ByteArrayInputStream;
import dev.lockstep.common.value.ByteReader;
import dev.lockstep.source.binlog.event.Event;
import dev.lockstep.source.binlog.event.ReadBuffer;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;

/**
 * The stream from which the binlog library reads packets. The library's own stream is unbuffered
 * under TLS and copies every event; this one lets an event be decoded in the read buffer.
 */
final class EventInput extends ByteArrayInputStream {
  private static final int LARGEST_PACKET = 0xFFFFFF;

  private final Buffered source;
  private volatile boolean stopped;

  EventInput(InputStream socket) {
    this(new Buffered(socket));
  }

  private EventInput(Buffered source) {
    super(source);
    this.source = source;
  }

  /** Ends the library's read loop before the next packet. The loop survives most exceptions. */
  void stop() {
    stopped = true;
  }

  @Override
  public int peek() throws IOException {
    return stopped ? -1 : super.peek();
  }

  /**
   * @param packet this stream, or a large event that the library has joined from several packets
   */
  Event event(ByteArrayInputStream packet) throws IOException {
    if (!(packet instanceof EventInput)) {
      byte[] whole = packet.read(packet.available());
      return new Event(whole, 0, whole.length);
    }
    ReadBuffer buffer = source.require(Event.HEADER);
    long size = Event.sizeAt(buffer.bytes(), buffer.at());
    if (size >= LARGEST_PACKET) {
      throw ByteReader.damaged("its size is wrong");
    }
    source.require((int) size).consume((int) size);
    return new Event(buffer.bytes(), buffer.at() - (int) size, buffer.at());
  }

  private static final class Buffered extends InputStream {
    private final InputStream socket;
    private final ReadBuffer buffer = new ReadBuffer();

    Buffered(InputStream socket) {
      this.socket = socket;
    }

    ReadBuffer require(int length) throws IOException {
      if (!buffer.fill(socket, length)) {
        throw new EOFException("The server closed the binlog connection");
      }
      return buffer;
    }

    @Override
    public int read() throws IOException {
      require(1).consume(1);
      return buffer.bytes()[buffer.at() - 1] & 0xFF;
    }

    @Override
    public int read(byte[] target, int from, int length) throws IOException {
      int taken = Math.min(length, require(1).available());
      System.arraycopy(buffer.bytes(), buffer.at(), target, from, taken);
      buffer.consume(taken);
      return taken;
    }
  }
}
