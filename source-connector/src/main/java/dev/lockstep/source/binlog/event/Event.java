package dev.lockstep.source.binlog.event;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.lockstep.common.Refusal;

/**
 * One event in place in a buffer, with a cursor that cannot leave its body. It is valid only until
 * the next event is read.
 */
public final class Event {
  public static final int HEADER = 19;
  static final int CHECKSUM = 4;
  public static final int SIZE_AT = 9;
  static final int FLAGS_AT = 17;

  /** The server's limit on a packet, and room for the headers. */
  static final long LARGEST = (1L << 30) + (1 << 20);

  static final int QUERY = 2;
  static final int STOP = 3;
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
  private int at;

  public Event(byte[] bytes, int start, int end) {
    if (end - start < HEADER || littleEndian(bytes, start + SIZE_AT, 4) != end - start) {
      throw damaged("its size is wrong");
    }
    this.bytes = bytes;
    this.start = start;
    this.end = end;
    this.at = start + HEADER;
  }

  public static Refusal damaged(String how) {
    return new Refusal(
        "A binlog event is damaged: "
            + how
            + ". Check the file with mysqlbinlog --verify-binlog-checksum. If it is sound, restart"
            + " the task; if not, reset the connector's offsets to copy the tables again.");
  }

  public static long littleEndian(byte[] bytes, int from, int length) {
    long value = 0;
    for (int i = length - 1; i >= 0; i--) {
      value = (value << 8) | (bytes[from + i] & 0xFF);
    }
    return value;
  }

  public long seconds() {
    return littleEndian(bytes, start, 4);
  }

  public int type() {
    return bytes[start + 4] & 0xFF;
  }

  long size() {
    return littleEndian(bytes, start + SIZE_AT, 4);
  }

  /** The low 32 bits of the offset at which it ends in its file. */
  long endOffset() {
    return littleEndian(bytes, start + 13, 4);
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

  int body() {
    return start + HEADER;
  }

  int end() {
    return end;
  }

  int at() {
    return at;
  }

  int remaining() {
    return end - at;
  }

  /** Cuts a number off the body's end. */
  long takeLast(int length) {
    require(length);
    end -= length;
    return littleEndian(bytes, end, length);
  }

  /** Returns where the skipped bytes start. */
  int skip(long length) {
    require(length);
    int from = at;
    at += (int) length;
    return from;
  }

  long fixed(int length) {
    return littleEndian(bytes, skip(length), length);
  }

  /** The client protocol's length-encoded integer. */
  long packed() {
    int first = (int) fixed(1);
    return switch (first) {
      case 252 -> fixed(2);
      case 253 -> fixed(3);
      case 254 -> fixed(8);
      default -> first;
    };
  }

  /** The integer of newer events: the first byte's trailing ones count the bytes that follow. */
  long varying() {
    long first = fixed(1);
    int more = Long.numberOfTrailingZeros(~first);
    return more == 8 ? fixed(8) : ((fixed(more) << 8) | first) >>> (more + 1);
  }

  String text(long length) {
    return new String(bytes, skip(length), (int) length, UTF_8);
  }

  /** Whether the rest of the body is this ASCII text. */
  boolean restIs(String text) {
    return remaining() == text.length() && restStartsWith(text);
  }

  boolean restStartsWith(String text) {
    if (remaining() < text.length()) {
      return false;
    }
    for (int i = 0; i < text.length(); i++) {
      if (bytes[at + i] != text.charAt(i)) {
        return false;
      }
    }
    return true;
  }

  private void require(long length) {
    if (length < 0 || length > end - at) {
      throw damaged("it ends too soon");
    }
  }
}
