package dev.lockstep.testbed.joined.simulated;

import dev.lockstep.common.position.FilePosition;
import dev.lockstep.common.position.GtidSet;
import dev.lockstep.common.position.Position;
import dev.lockstep.common.table.TableId;
import dev.lockstep.sink.memory.MemorySql;
import dev.lockstep.sink.memory.MemoryTables;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The source's MySQL server: its binlog, and the state of its tables after each transaction. */
final class SourceServer {
  static final String UUID = "3e11fa47-71ca-11e1-9e33-c80aa9429562";
  static final String DATABASE = "shop";

  private static final int TRANSACTIONS_PER_FILE = 7;

  /**
   * One that has both DDL and changes is a CREATE ... SELECT.
   *
   * @param ddl null if it has none
   * @param end the position after it
   * @param state the tables after it
   */
  record Transaction(
      Position id,
      Position end,
      long time,
      String ddl,
      List<MemorySql.Change> changes,
      MemoryTables state) {}

  private final boolean gtids;
  private final Clock clock;
  private final Runnable afterCommit;
  private final List<Transaction> binlog = new ArrayList<>();
  private final Map<Position, Integer> numbers = new HashMap<>();
  private final List<MemorySql.Change> changes = new ArrayList<>();
  private MemoryTables tables = new MemoryTables();
  private boolean inTransaction;

  SourceServer(boolean gtids, Clock clock, Runnable afterCommit) {
    this.gtids = gtids;
    this.clock = clock;
    this.afterCommit = afterCommit;
    log(null);
  }

  MemoryDatabase database() {
    return new MemoryDatabase(DATABASE, () -> transaction(head()).state(), this::execute);
  }

  private void execute(String sql) {
    if (sql.equals("BEGIN") || sql.equals("COMMIT")) {
      inTransaction = sql.equals("BEGIN");
    } else {
      changes.addAll(new MemorySql(tables, sql, DATABASE).withCascades().run());
    }
    if (!inTransaction) {
      log(sql.matches("(CREATE|ALTER|RENAME|DROP|TRUNCATE) .*") ? asLogged(sql) : null);
      afterCommit.run();
    }
  }

  /** MySQL logs a CREATE ... SELECT as the new table's definition, followed by its rows. */
  private String asLogged(String ddl) {
    if (!ddl.contains(" AS SELECT ")) {
      return ddl;
    }
    TableId table = new TableId(DATABASE, ddl.split(" ", -1)[2]);
    return tables.get(table).definition().create() + " START TRANSACTION";
  }

  /** A transaction without DDL or changes stands for one on a table that is not captured. */
  private void log(String ddl) {
    int n = binlog.size();
    Position id = gtids ? GtidSet.parse(UUID + ":" + (n + 1)) : inFile(n, 1);
    Position end = gtids ? GtidSet.parse(UUID + ":1-" + (n + 1)) : inFile(n, 100);
    binlog.add(new Transaction(id, end, clock.millis(), ddl, List.copyOf(changes), tables));
    numbers.put(end, n);
    changes.clear();
    tables = tables.copy();
  }

  /** The files' numbers soon gain a digit, so that their names do not sort. */
  static FilePosition inFile(int transaction, int bytes) {
    return new FilePosition(
        "binlog." + (999_996 + transaction / TRANSACTIONS_PER_FILE),
        100L * (transaction % TRANSACTIONS_PER_FILE) + bytes);
  }

  /** The number of the last transaction. */
  int head() {
    return binlog.size() - 1;
  }

  Transaction transaction(int number) {
    return binlog.get(number);
  }

  /** The number of the transaction that ends at this position. */
  int numberOf(Position end) {
    return numbers.get(end);
  }
}
