package dev.lockstep.source.binlog.event;

import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.github.luben.zstd.Zstd;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.function.Consumer;
import java.util.zip.CRC32;

/** Writes the events of a dump, for streams that a real server cannot be brought to send. */
final class FakeBinlog {
  static final String UUID = "3e11fa47-71ca-11e1-9e33-c80aa9429562";

  final List<byte[]> events = new ArrayList<>();
  long offset;
  private boolean checksummed = true;

  static FakeBinlog from(long start, boolean checksums) {
    FakeBinlog log = new FakeBinlog();
    byte[] name = "binlog.000001".getBytes(UTF_8);
    log.write(Event.ROTATE, 0x20, 0, buffer(8 + name.length).putLong(start).put(name).array());
    byte[] format = new byte[57 + 42 + 1];
    format[57 + Event.QUERY - 1] = 13;
    format[format.length - 1] = (byte) (checksums ? 1 : 0);
    log.offset = start == 4 ? 4 + Event.HEADER + format.length + Event.CHECKSUM : start;
    log.write(Event.FORMAT_DESCRIPTION, 0, start == 4 ? log.offset : 0, format);
    log.checksummed = checksums;
    return log;
  }

  FakeBinlog gtid(long number) {
    byte[] uuid = HexFormat.of().parseHex(UUID.replace("-", ""));
    return add(Event.GTID, 0, buffer(49).put((byte) 0).put(uuid).putLong(number).array());
  }

  FakeBinlog query(String sql) {
    byte[] text = sql.getBytes(UTF_8);
    return add(Event.QUERY, 0, buffer(14 + text.length).put(14, text).array());
  }

  /** Inserts into {@code d.t (a INT)}. */
  FakeBinlog insert(int value) {
    String table = "070000000000" + "0100";
    String names = "016400" + "017400";
    String column = "01" + "03" + "00" + "00" + "010100" + "04020161";
    add(Event.TABLE_MAP, 0, HexFormat.of().parseHex(table + names + column));
    byte[] head = HexFormat.of().parseHex(table + "0200" + "01" + "ff" + "00");
    return add(Event.WRITE_ROWS, 0, buffer(head.length + 4).put(head).putInt(value).array());
  }

  FakeBinlog xid() {
    return add(Event.XID, 0, new byte[8]);
  }

  FakeBinlog compressed(Consumer<FakeBinlog> content) {
    FakeBinlog inner = new FakeBinlog();
    inner.checksummed = false;
    content.accept(inner);
    ByteArrayOutputStream plain = new ByteArrayOutputStream();
    inner.events.forEach(plain::writeBytes);
    byte[] packed = Zstd.compress(plain.toByteArray());
    byte[] header = {2, 1, 0, 0};
    return add(
        Event.TRANSACTION_PAYLOAD, 0, buffer(4 + packed.length).put(header).put(packed).array());
  }

  FakeBinlog heartbeat() {
    return write(Event.HEARTBEAT, 0, offset, "binlog.000001".getBytes(UTF_8));
  }

  FakeBinlog add(int type, int flags, byte[] body) {
    offset += Event.HEADER + body.length + (checksummed ? Event.CHECKSUM : 0);
    return write(type, flags, offset, body);
  }

  private FakeBinlog write(int type, int flags, long end, byte[] body) {
    int size = Event.HEADER + body.length + (checksummed ? Event.CHECKSUM : 0);
    byte[] bytes = new byte[size + Event.CHECKSUM];
    ByteBuffer event = ByteBuffer.wrap(bytes).order(LITTLE_ENDIAN);
    event.putInt(1_700_000_000).put((byte) type).putInt(1);
    event.putInt(size).putInt((int) end).putShort((short) flags).put(body);
    CRC32 crc = new CRC32();
    crc.update(bytes, 0, event.position());
    event.putInt((int) crc.getValue());
    events.add(Arrays.copyOf(bytes, size));
    return this;
  }

  private static ByteBuffer buffer(int size) {
    return ByteBuffer.allocate(size).order(LITTLE_ENDIAN);
  }
}
