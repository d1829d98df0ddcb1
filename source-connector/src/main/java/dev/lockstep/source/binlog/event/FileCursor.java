package dev.lockstep.source.binlog.event;

import dev.lockstep.common.position.FilePosition;
import dev.lockstep.common.value.ByteReader;
import java.util.zip.CRC32;

/** The dump's position in the server's binlog files, and the current file's event format. */
public final class FileCursor {
  private static final long LOW_BITS = 0xFFFFFFFFL;

  /** Binlog version, server version, creation time and header length. */
  private static final int FORMAT_PREAMBLE = 2 + 50 + 4 + 1;

  private final CRC32 crc = new CRC32();
  private String file = "";
  private long offset;
  private long created;
  private boolean described;
  private byte[] postHeaderLengths = {};

  /**
   * Before the first format description, events have the CRC32 that the dump connection asked for.
   */
  private boolean checksummed = true;

  /** Whether the present file's format description has come. */
  boolean isDescribed() {
    return described;
  }

  public FilePosition position() {
    return new FilePosition(file, offset);
  }

  long offset() {
    return offset;
  }

  long created() {
    return created;
  }

  int postHeaderLength(int type) {
    if (type > postHeaderLengths.length) {
      throw ByteReader.damaged("its file does not describe events of type " + type);
    }
    return postHeaderLengths[type - 1] & 0xFF;
  }

  /** Checks the event's checksum and cuts it off. */
  public void verify(Event event) {
    boolean format = event.type() == Event.FORMAT_DESCRIPTION;
    if (!checksummed && !format) {
      return;
    }
    long stored = event.takeLast(Event.CHECKSUM);
    crc.reset();
    crc.update(event.bytes(), event.start(), event.end() - event.start());
    if (format) {
      // A format description always has a checksum field. The byte before that field says whether
      // the file uses checksums.
      checksummed = event.takeLast(1) != 0;
    }
    if (checksummed && crc.getValue() != stored) {
      throw ByteReader.damaged("its CRC32 checksum does not match");
    }
  }

  /** Follows the artificial ROTATE event that the server sends before each file. */
  public void open(Event rotate) {
    ByteReader body = rotate.body();
    long start = body.unsigned(8);
    FilePosition next = new FilePosition(body.utf8(body.remaining()), start);
    if (!file.isEmpty() && next.fileNumber() <= position().fileNumber()) {
      throw Unreplicable.reset();
    }
    file = next.file();
    offset = start;
    described = false;
  }

  public void describe(Event format) {
    if (file.isEmpty()) {
      throw ByteReader.damaged("it belongs to no file");
    }
    ByteReader body = format.body();
    body.take(FORMAT_PREAMBLE);
    postHeaderLengths = body.bytes(body.remaining());
    created = format.seconds();
    described = true;
    // The server zeroes this event's end offset when the dump starts in the middle of the file.
    if (format.endOffset() != 0) {
      pass(format);
    }
  }

  /** Moves past an event of the file, which must follow the last one without a gap. */
  void pass(Event event) {
    if (!described || ((offset + event.size()) & LOW_BITS) != event.endOffset()) {
      throw ByteReader.damaged("it does not start where the one before it ended");
    }
    offset += event.size();
  }

  /** Moves to a heartbeat's position, past the transactions that a dump by GTID has skipped. */
  void follow(Event heartbeat) {
    ByteReader body = heartbeat.body();
    if (body.utf8(body.remaining()).equals(file)) {
      offset += (heartbeat.endOffset() - offset) & LOW_BITS;
    }
  }
}
