package dev.lockstep.sink.simulation;

import dev.lockstep.common.position.FilePosition;
import dev.lockstep.common.position.GtidSet;
import dev.lockstep.common.position.Position;
import dev.lockstep.common.table.Layout;
import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.value.Row;
import dev.lockstep.sink.memory.Tables;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.UUID;

/** The simulated source server: two tables, its binlog, and every state that it has had. */
final class History {
  static final String UUID = "3e11fa47-71ca-11e1-9e33-c80aa9429562";
  static final int KEYS = 12;
  static final List<TableDefinition> TABLES = List.of(Tables.table("a"), Tables.table("b"));
  static final List<Layout> LAYOUTS = TABLES.stream().map(Layout::of).toList();

  record Change(Layout layout, Row before, Row after) {}

  /**
   * One without changes is on a table that is not captured. One with DDL is a CREATE ... SELECT.
   */
  record Transaction(boolean hasDdl, List<Change> changes) {}

  private final boolean gtids;
  private final List<Transaction> log = new ArrayList<>();
  private final List<Map<TableId, Map<Long, Row>>> states = new ArrayList<>();
  private final List<Position> boundaries = new ArrayList<>();
  private final List<Position> ids = new ArrayList<>();
  private long values;

  History(boolean gtids, Random random) {
    this.gtids = gtids;
    append(
        new Transaction(false, List.of()),
        Map.of(TABLES.get(0).id(), Map.of(), TABLES.get(1).id(), Map.of()));
    for (int i = 0; i < 8; i++) {
      commit(random);
    }
  }

  void commit(Random random) {
    Map<TableId, Map<Long, Row>> state = new HashMap<>();
    states.get(head()).forEach((table, rows) -> state.put(table, new TreeMap<>(rows)));
    List<Change> changes = new ArrayList<>();
    for (int i = random.nextInt(5); i > 0; i--) {
      Layout layout = LAYOUTS.get(random.nextInt(LAYOUTS.size()));
      Map<Long, Row> rows = state.get(layout.table());
      long key = random.nextInt(KEYS);
      long movedTo = random.nextInt(KEYS);
      Row before = rows.remove(key);
      Row after = null;
      if (before == null || random.nextInt(4) > 0) {
        long kept = random.nextInt(5) > 0 || rows.containsKey(movedTo) ? key : movedTo;
        after = new Row(kept, ++values);
        rows.put(kept, after);
      }
      changes.add(new Change(layout, before, after));
    }
    append(new Transaction(!changes.isEmpty() && random.nextInt(8) == 0, changes), state);
  }

  private void append(Transaction transaction, Map<TableId, Map<Long, Row>> state) {
    int n = log.size();
    log.add(transaction);
    states.add(state);
    boundaries.add(gtids ? GtidSet.parse(UUID + ":1-" + (n + 1)) : inFile(n, 100));
    ids.add(gtids ? GtidSet.parse(UUID + ":" + (n + 1)) : inFile(n, 1));
  }

  private static Position inFile(int n, int bytes) {
    return new FilePosition("binlog." + (999_998 + n / 7), 100L * (n % 7) + bytes);
  }

  /** The number of the last transaction. */
  int head() {
    return log.size() - 1;
  }

  Transaction transaction(int n) {
    return log.get(n);
  }

  Map<Long, Row> rows(int n, TableId table) {
    return states.get(n).get(table);
  }

  Position boundary(int n) {
    return boundaries.get(n);
  }

  Position id(int n) {
    return ids.get(n);
  }

  int numberOf(Position boundary) {
    return boundaries.lastIndexOf(boundary);
  }
}
