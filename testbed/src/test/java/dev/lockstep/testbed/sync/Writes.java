package dev.lockstep.testbed.sync;

import dev.lockstep.testbed.server.MySqlServer;
import dev.lockstep.testbed.state.BinlogMark;
import java.util.List;

/** Tells from a server's binlog which tables were written, since a copy would leave equal rows. */
record Writes(MySqlServer server, BinlogMark since) {
  static Writes fromNowOn(MySqlServer server) {
    return new Writes(server, BinlogMark.of(server));
  }

  List<String> tablesIn(String database) {
    String prefix = "(" + database + ".";
    return server
        .query("SHOW BINLOG EVENTS IN '%s' FROM %d".formatted(since.file(), since.offset()))
        .stream()
        .filter(event -> "Table_map".equals(event.get("Event_type")))
        .map(event -> event.get("Info"))
        .filter(info -> info.contains(prefix))
        .map(info -> info.substring(info.indexOf(prefix) + prefix.length(), info.length() - 1))
        .distinct()
        .toList();
  }
}
