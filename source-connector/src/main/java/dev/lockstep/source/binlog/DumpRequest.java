package dev.lockstep.source.binlog;

import static com.mysql.cj.protocol.a.NativeConstants.IntegerDataType.INT1;
import static com.mysql.cj.protocol.a.NativeConstants.IntegerDataType.INT2;
import static com.mysql.cj.protocol.a.NativeConstants.IntegerDataType.INT4;
import static com.mysql.cj.protocol.a.NativeConstants.IntegerDataType.INT8;
import static com.mysql.cj.protocol.a.NativeConstants.StringSelfDataType.STRING_EOF;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.mysql.cj.protocol.a.NativePacketPayload;
import dev.lockstep.common.position.FilePosition;
import dev.lockstep.common.position.GtidSet;
import dev.lockstep.common.position.Position;
import java.util.HexFormat;

/** The command that asks a server for its binlog, by file and offset or by GTID set. */
final class DumpRequest {
  private static final int COM_BINLOG_DUMP = 0x12;
  private static final int COM_BINLOG_DUMP_GTID = 0x1E;
  private static final int NO_FLAGS = 0;

  private DumpRequest() {}

  /** For server id 0, the server ends the dump at the binlog's end. */
  static NativePacketPayload of(Position from, long serverId) {
    NativePacketPayload out = new NativePacketPayload(256);
    if (from instanceof FilePosition at) {
      out.writeInteger(INT1, COM_BINLOG_DUMP);
      // The offset has four bytes, so one past 4 GiB is reached from the start of its file.
      out.writeInteger(INT4, at.offset() >>> 32 == 0 ? at.offset() : FilePosition.FIRST_EVENT);
      out.writeInteger(INT2, NO_FLAGS);
      out.writeInteger(INT4, serverId);
      out.writeBytes(STRING_EOF, at.file().getBytes(UTF_8));
      return out;
    }
    NativePacketPayload gtids = encode((GtidSet) from);
    out.writeInteger(INT1, COM_BINLOG_DUMP_GTID);
    out.writeInteger(INT2, NO_FLAGS);
    out.writeInteger(INT4, serverId);
    out.writeInteger(INT4, 0); // The length of a file name, which is left out.
    out.writeInteger(INT8, FilePosition.FIRST_EVENT);
    out.writeInteger(INT4, gtids.getPosition());
    out.writeBytes(STRING_EOF, gtids.getByteBuffer(), 0, gtids.getPosition());
    return out;
  }

  /** Servers before 8.3 do not know the format with tags, so it is used only if there are any. */
  private static NativePacketPayload encode(GtidSet set) {
    NativePacketPayload out = new NativePacketPayload(256);
    boolean tagged = set.origins().stream().anyMatch(origin -> !origin.tag().isEmpty());
    long count = set.origins().size();
    // The format with tags has its number, 1, in the bytes on both sides of the count.
    out.writeInteger(INT8, tagged ? (1L << 56) | (count << 8) | 1 : count);
    for (GtidSet.Origin origin : set.origins()) {
      out.writeBytes(STRING_EOF, HexFormat.of().parseHex(origin.uuid().replace("-", "")));
      if (tagged) {
        // A tag's length is a variable-length integer, whose lowest bit says that no byte follows.
        out.writeInteger(INT1, 2L * origin.tag().length());
        out.writeBytes(STRING_EOF, origin.tag().getBytes(UTF_8));
      }
      long[] edges = set.intervals(origin);
      out.writeInteger(INT8, edges.length / 2);
      for (long edge : edges) {
        out.writeInteger(INT8, edge);
      }
    }
    return out;
  }
}
