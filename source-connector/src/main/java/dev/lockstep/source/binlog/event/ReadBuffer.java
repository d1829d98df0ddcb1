package dev.lockstep.source.binlog.event;

import java.io.IOException;
import java.io.InputStream;

/** Reads a stream in large pieces and lets the caller parse them in place. */
public final class ReadBuffer {
  private final byte[] usual = new byte[256 * 1024];
  private byte[] bytes = usual;
  private int at;
  private int limit;

  public byte[] bytes() {
    return bytes;
  }

  public int at() {
    return at;
  }

  public int available() {
    return limit - at;
  }

  public void consume(int length) {
    at += length;
  }

  /**
   * Makes {@code length} bytes available, which may move them; false if the stream ends first. It
   * grows only as bytes arrive, so a damaged length allocates nothing.
   */
  public boolean fill(InputStream in, int length) throws IOException {
    if (available() >= length) {
      return true;
    }
    moveTo(length <= usual.length ? usual : bytes);
    while (limit < length) {
      if (limit == bytes.length) {
        moveTo(new byte[(int) Math.min(length, 4L * bytes.length)]);
      }
      int read = in.read(bytes, limit, bytes.length - limit);
      if (read < 0) {
        return false;
      }
      limit += read;
    }
    return true;
  }

  private void moveTo(byte[] target) {
    System.arraycopy(bytes, at, target, 0, available());
    limit = available();
    at = 0;
    bytes = target;
  }
}
