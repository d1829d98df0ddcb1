package dev.lockstep.source.binlog;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.lockstep.common.position.FilePosition;
import dev.lockstep.common.position.GtidSet;
import dev.lockstep.common.position.Position;
import java.io.ByteArrayOutputStream;
import java.util.HexFormat;

/** The command that asks a server for its binlog. */
final class DumpRequest {
  private static final int COM_BINLOG_DUMP = 0x12;
  private static final int COM_BINLOG_DUMP_GTID = 0x1E;
  private static final int NON_BLOCKING = 1;
  private static final int THROUGH_GTID = 4;
  private static final long TAGGED_FORMAT = 1;

  private final ByteArrayOutputStream out = new ByteArrayOutputStream();

  private DumpRequest() {}

  /** The whole packet, header included. */
  static byte[] packet(Position from, long clientId, boolean follow) {
    int flags = follow ? 0 : NON_BLOCKING;
    DumpRequest command = new DumpRequest();
    if (from instanceof FilePosition place) {
      command.put(COM_BINLOG_DUMP, 1).put(requestedOffset(place), 4).put(flags, 2).put(clientId, 4);
      command.put(place.file().getBytes(UTF_8));
    } else {
      byte[] gtids = encode((GtidSet) from);
      command.put(COM_BINLOG_DUMP_GTID, 1).put(flags | THROUGH_GTID, 2).put(clientId, 4);
      command.put(0, 4).put(FilePosition.FIRST_EVENT, 8).put(gtids.length, 4).put(gtids);
    }
    byte[] payload = command.out.toByteArray();
    return new DumpRequest().put(payload.length, 3).put(0, 1).put(payload).out.toByteArray();
  }

  /** The command has four bytes for an offset, so one past 4 GiB is reached from the file's top. */
  static long requestedOffset(FilePosition from) {
    return from.offset() >>> 32 == 0 ? from.offset() : FilePosition.FIRST_EVENT;
  }

  private static byte[] encode(GtidSet gtids) {
    DumpRequest set = new DumpRequest();
    long count = gtids.origins().size();
    // Servers before 8.3 know only the untagged format.
    boolean tagged = gtids.origins().stream().anyMatch(origin -> !origin.tag().isEmpty());
    set.put(tagged ? (TAGGED_FORMAT << 56) | (count << 8) | TAGGED_FORMAT : count, 8);
    for (GtidSet.Origin origin : gtids.origins()) {
      set.put(HexFormat.of().parseHex(origin.uuid().replace("-", "")));
      if (tagged) {
        set.put(2L * origin.tag().length(), 1).put(origin.tag().getBytes(US_ASCII));
      }
      long[] edges = gtids.intervals(origin);
      set.put(edges.length / 2, 8);
      for (long edge : edges) {
        set.put(edge, 8);
      }
    }
    return set.out.toByteArray();
  }

  private DumpRequest put(long value, int length) {
    for (int i = 0; i < length; i++) {
      out.write((int) (value >>> (8 * i)));
    }
    return this;
  }

  private DumpRequest put(byte[] bytes) {
    out.writeBytes(bytes);
    return this;
  }
}
