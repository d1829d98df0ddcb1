package dev.lockstep.testbed.simulation;

import dev.lockstep.common.position.FilePosition;
import dev.lockstep.common.position.GtidSet;
import dev.lockstep.common.position.Position;
import dev.lockstep.common.table.Digest;
import dev.lockstep.common.table.KeyPart;
import dev.lockstep.common.table.KeyRange;
import dev.lockstep.common.table.Layout;
import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.common.table.TableFilter;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.value.ColumnDefinition;
import dev.lockstep.common.value.Row;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.UUID;
import java.util.stream.Stream;

/** The model's source server: one table, its binlog, and every state that it has had. */
final class History {
  static final String UUID = "3e11fa47-71ca-11e1-9e33-c80aa9429562";
  static final int KEYS = 12;
  static final TableFilter SCOPE = new TableFilter(List.of("db"), List.of(), List.of());
  static final TableDefinition TABLE =
      new TableDefinition(
          new TableId("db", "t"),
          "",
          "InnoDB",
          Stream.of("id", "v")
              .map(name -> new ColumnDefinition(name, "bigint", null, false, false, false, false))
              .toList(),
          List.of(new KeyPart("id", 0, false)),
          false,
          List.of());
  static final Layout LAYOUT = Layout.of(TABLE);

  record Edit(Row before, Row after) {}

  /** One without edits is on a table that is not captured. One that creates is CREATE SELECT. */
  record Transaction(boolean creates, List<Edit> edits) {}

  private final boolean gtids;
  private final List<Transaction> log = new ArrayList<>();
  private final List<Map<Long, Long>> states = new ArrayList<>();
  private final List<Position> boundaries = new ArrayList<>();
  private final List<Position> ids = new ArrayList<>();
  private long values;

  History(boolean gtids, Random random) {
    this.gtids = gtids;
    append(new Transaction(false, List.of()), Map.of());
    for (int i = 0; i < 5; i++) {
      commit(random);
    }
  }

  void commit(Random random) {
    Map<Long, Long> rows = new HashMap<>(state(head()));
    List<Edit> edits = new ArrayList<>();
    for (int i = random.nextInt(5); i > 0; i--) {
      long key = random.nextInt(KEYS);
      long movedTo = random.nextInt(KEYS);
      Long old = rows.remove(key);
      Row after = null;
      if (old == null || random.nextInt(4) > 0) {
        long kept = random.nextInt(5) > 0 || rows.containsKey(movedTo) ? key : movedTo;
        after = new Row(kept, ++values);
        rows.put(kept, values);
      }
      edits.add(new Edit(old == null ? null : new Row(key, old), after));
    }
    append(new Transaction(!edits.isEmpty() && random.nextInt(8) == 0, edits), rows);
  }

  private void append(Transaction transaction, Map<Long, Long> rows) {
    int n = log.size();
    log.add(transaction);
    states.add(rows);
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

  Map<Long, Long> state(int n) {
    return states.get(n);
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

  /** The rows in the range, less those with a key that is left aside. */
  static List<Row> select(Map<Long, Long> rows, KeyRange range, List<Row> changedKeys) {
    return rows.entrySet().stream()
        .filter(row -> range.after() == null || row.getKey() > keyOf(range.after()))
        .filter(row -> range.upTo() == null || row.getKey() <= keyOf(range.upTo()))
        .filter(row -> !changedKeys.contains(new Row(row.getKey())))
        .map(row -> new Row(row.getKey(), row.getValue()))
        .toList();
  }

  static Digest digest(List<Row> rows) {
    Digest digest = Digest.EMPTY;
    for (Row row : rows) {
      digest = digest.plus(new SplittableRandom(row.hashCode()).nextLong());
    }
    return digest;
  }

  static long keyOf(Row row) {
    return (Long) row.get(0);
  }
}
