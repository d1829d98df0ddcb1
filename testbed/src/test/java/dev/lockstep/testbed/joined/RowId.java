package dev.lockstep.testbed.joined;

import java.util.Map;

/** Names a row among those of all tables, whatever its table is called just now. */
record RowId(String home, String id) {
  static RowId of(Map<String, String> row) {
    return new RowId(row.get("home"), row.get("id"));
  }
}
