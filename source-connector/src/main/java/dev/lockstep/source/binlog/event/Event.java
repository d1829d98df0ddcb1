package dev.lockstep.source.binlog.event;

import dev.lockstep.common.value.ByteReader;

/** One binlog event, in place in a buffer. It is valid only until the next event is read. */
public final class Event {
  public static final int HEADER = 19;
  static final int CHECKSUM = 4;
  private static final int SIZE_AT = 9;
  private static final int END_OFFSET_AT = 13;
  static final int FLAGS_AT = 17;

  /** The server's limit on a packet, and room for the headers. */
  public static final long LARGEST = (1L << 30) + (1 << 20);

  static final int QUERY = 2;
  public static final int STOP = 3;
  public static final int ROTATE = 4;
  static final int INTVAR = 5;
  static final int APPEND_BLOCK = 9;
  static final int DELETE_FILE = 11;
  static final int RAND = 13;
  static final int USER_VAR = 14;
  public static final int FORMAT_DESCRIPTION = 15;
  static final int XID = 16;
  static final int BEGIN_LOAD_QUERY = 17;
  static final int EXECUTE_LOAD_QUERY = 18;
  static final int TABLE_MAP = 19;
  static final int WRITE_ROWS_V1 = 23;
  static final int UPDATE_ROWS_V1 = 24;
  static final int DELETE_ROWS_V1 = 25;
  static final int INCIDENT = 26;
  public static final int HEARTBEAT = 27;
  static final int ROWS_QUERY = 29;
  static final int WRITE_ROWS = 30;
  static final int UPDATE_ROWS = 31;
  static final int DELETE_ROWS = 32;
  public static final int GTID = 33;
  public static final int ANONYMOUS_GTID = 34;
  static final int PREVIOUS_GTIDS = 35;
  static final int TRANSACTION_CONTEXT = 36;
  static final int VIEW_CHANGE = 37;
  static final int XA_PREPARE = 38;
  static final int PARTIAL_UPDATE_ROWS = 39;
  static final int TRANSACTION_PAYLOAD = 40;
  public static final int TAGGED_GTID = 42;

  private static final int ARTIFICIAL = 0x20;
  private static final int IGNORABLE = 0x80;

  private final byte[] bytes;
  private final int start;
  private int end;

  public Event(byte[] bytes, int start, int end) {
    if (end - start < HEADER || sizeAt(bytes, start) != end - start) {
      throw ByteReader.damaged("its size is wrong");
    }
    this.bytes = bytes;
    this.start = start;
    this.end = end;
  }

  public long seconds() {
    return field(bytes, start);
  }

  public int type() {
    return bytes[start + 4] & 0xFF;
  }

  long size() {
    return sizeAt(bytes, start);
  }

  /** The low 32 bits of the offset at which it ends in its file. */
  long endOffset() {
    return field(bytes, start + END_OFFSET_AT);
  }

  public boolean isArtificial() {
    return (bytes[start + FLAGS_AT] & ARTIFICIAL) != 0;
  }

  boolean isIgnorable() {
    return (bytes[start + FLAGS_AT] & IGNORABLE) != 0;
  }

  byte[] bytes() {
    return bytes;
  }

  int start() {
    return start;
  }

  int end() {
    return end;
  }

  /** Reads an unsigned integer from the end of the body, and shortens the event by it. */
  long takeLast(int length) {
    ByteReader body = body();
    body.take(body.remaining() - length);
    end -= length;
    return body.unsigned(length);
  }

  /** A new reader of what follows the common header. */
  ByteReader body() {
    return new ByteReader(bytes, start + HEADER, end);
  }

  /** The size of the event whose header starts here. */
  public static long sizeAt(byte[] bytes, int start) {
    return field(bytes, start + SIZE_AT);
  }

  private static long field(byte[] bytes, int at) {
    return new ByteReader(bytes, at, at + 4).unsigned(4);
  }
}
