package dev.lockstep.testbed.joined.real;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.lockstep.testbed.server.MySqlServer;
import dev.lockstep.testbed.state.BinlogMark;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The events of a shared server's binlog that concern the databases whose names have a prefix. */
final class Binlog {
  private static final int FIRST_EVENT = 4;
  private static final int HEADER = 19;
  private static final int TABLE_ID = 6;
  private static final int TABLE_MAP = 19;
  private static final Set<Integer> ROW_EVENTS = Set.of(30, 31, 32);

  private final MySqlServer server;
  private final String prefix;
  private String file;
  private long position;

  Binlog(MySqlServer server, String prefix) {
    this.server = server;
    this.prefix = prefix;
    BinlogMark end = BinlogMark.of(server);
    file = end.file();
    position = end.offset();
  }

  /** Hands over the bytes of each event since the last call, after those of its table map. */
  void readOn(Consumer<String> reader) {
    for (Map<String, @Nullable String> log : server.query("SHOW BINARY LOGS")) {
      String next = String.valueOf(log.get("Log_name"));
      if (next.compareTo(file) > 0) {
        file = next;
        position = FIRST_EVENT;
      }
      if (next.equals(file)) {
        try (InputStream in =
            new BufferedInputStream(Files.newInputStream(server.dataDirectory().resolve(file)))) {
          in.skipNBytes(position);
          read(in, Long.parseLong(String.valueOf(log.get("File_size"))), reader);
        } catch (IOException e) {
          throw new UncheckedIOException(e);
        }
      }
    }
  }

  private void read(InputStream in, long end, Consumer<String> reader) throws IOException {
    // A row event names its table only by the id that a table map has given it.
    Map<String, String> maps = new HashMap<>();
    while (position < end) {
      ByteBuffer header = ByteBuffer.wrap(in.readNBytes(HEADER)).order(ByteOrder.LITTLE_ENDIAN);
      int type = header.get(4);
      int size = header.getInt(9);
      String body = new String(in.readNBytes(size - HEADER), ISO_8859_1);
      position += size;
      if (type == TABLE_MAP) {
        maps.put(body.substring(0, TABLE_ID), body);
      }
      String map = ROW_EVENTS.contains(type) ? maps.get(body.substring(0, TABLE_ID)) : null;
      if ((map == null ? body : map).contains(prefix)) {
        reader.accept(map == null ? body : map + body);
      }
    }
  }
}
