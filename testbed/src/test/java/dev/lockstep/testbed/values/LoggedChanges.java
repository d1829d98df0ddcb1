package dev.lockstep.testbed.values;

import dev.lockstep.common.table.Layout;
import dev.lockstep.common.value.Row;
import dev.lockstep.source.binlog.event.RowsEvent;
import dev.lockstep.source.binlog.event.TableMap;
import dev.lockstep.testbed.server.MySqlServer;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;

/** The row changes that a server logs from a point on, decoded straight from its binlog file. */
final class LoggedChanges {
  record Change(Layout layout, Row before, Row after, boolean cascades) {}

  /** The body of a rows event, and that of its table map. */
  record Event(int type, ByteBuffer tableMap, ByteBuffer rows) {}

  private static final int HEADER = 19;
  private static final int CHECKSUM = 4;
  private static final int TABLE_MAP = 19;
  private static final Set<Integer> ROWS = Set.of(30, 31, 32);

  private final Path file;
  private final Map<Integer, String> collations = new HashMap<>();

  LoggedChanges(MySqlServer server) {
    server.execute("FLUSH BINARY LOGS");
    List<String> files = server.column("SHOW BINARY LOGS");
    file = server.dataDirectory().resolve(files.get(files.size() - 1));
    server
        .query("SELECT ID, COLLATION_NAME FROM information_schema.COLLATIONS")
        .forEach(row -> collations.put(Integer.valueOf(row.get("ID")), row.get("COLLATION_NAME")));
  }

  List<Event> events(String database) throws IOException {
    byte[] log = Files.readAllBytes(file);
    Map<Long, ByteBuffer> tableMaps = new HashMap<>();
    List<Event> events = new ArrayList<>();
    for (int at = 4; at < log.length; ) {
      int type = log[at + 4];
      int from = at + HEADER;
      at += ByteBuffer.wrap(log).order(ByteOrder.LITTLE_ENDIAN).getInt(at + 9);
      ByteBuffer body = ByteBuffer.wrap(log, from, at - CHECKSUM - from);
      if (type == TABLE_MAP && TableMap.tableId(log, from).database().equals(database)) {
        tableMaps.put(TableMap.tableNumber(log, from), body);
      } else if (ROWS.contains(type) && tableMaps.containsKey(TableMap.tableNumber(log, from))) {
        events.add(new Event(type, tableMaps.get(TableMap.tableNumber(log, from)), body));
      }
    }
    return events;
  }

  void decode(Event event, Consumer<Change> changes) {
    ByteBuffer map = event.tableMap();
    ByteBuffer rows = event.rows();
    Layout layout =
        TableMap.layout(
            map.array(), map.arrayOffset() + map.position(), map.limit(), collations::get);
    RowsEvent.decode(
        layout,
        event.type(),
        rows.array(),
        rows.arrayOffset() + rows.position(),
        rows.limit(),
        (before, after, cascades) -> changes.accept(new Change(layout, before, after, cascades)));
  }

  List<Change> read(String database) throws IOException {
    List<Change> changes = new ArrayList<>();
    events(database).forEach(event -> decode(event, changes::add));
    return changes;
  }
}
