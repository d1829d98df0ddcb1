package dev.lockstep.testbed.workload;

import dev.lockstep.testbed.server.MySqlServer;
import dev.lockstep.testbed.state.StoredState;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.Random;
import java.util.Set;

/**
 * Transfers between {@code checking} and {@code savings}, each noted in the append-only {@code
 * ledger}. In every state of the source the total is the same, and the ledger explains the savings.
 */
public final class Bank {
  private static final long OPENING_BALANCE = 1000;

  /** Unknown database, unknown table, and a table that is newer than the snapshot. */
  private static final Set<Integer> BEING_CREATED = Set.of(1049, 1146, 1412);

  private final MySqlServer source;
  private final String database;
  private final int accounts;

  private Bank(MySqlServer source, String database, int accounts) {
    this.source = source;
    this.database = database;
    this.accounts = accounts;
  }

  /** Creates and fills the tables, in a database that exists. */
  public static Bank create(MySqlServer source, String database, int accounts) {
    for (String table : new String[] {database + ".checking", database + ".savings"}) {
      source.execute("CREATE TABLE " + table + " (id INT PRIMARY KEY, balance BIGINT NOT NULL)");
      Numbers.fill(source, table, accounts, "n, " + OPENING_BALANCE);
    }
    source.execute(
        """
        CREATE TABLE %s.ledger (id BIGINT AUTO_INCREMENT PRIMARY KEY, checking_id INT NOT NULL,
          savings_id INT NOT NULL, amount BIGINT NOT NULL, at TIMESTAMP(6) NOT NULL)
        """
            .formatted(database));
    return new Bank(source, database, accounts);
  }

  /** The same bank on a promoted replica. */
  public Bank on(MySqlServer promoted) {
    return new Bank(promoted, database, accounts);
  }

  /** Two writers, at a pace that leaves a small machine room for the rest. */
  public Workload transfer(long seed) {
    return transfer(seed, 2, Duration.ofMillis(5));
  }

  public Workload transfer(long seed, int threads, Duration pause) {
    return Workload.start(source, seed, threads, pause, this::transfer);
  }

  private boolean transfer(Statement statement, Random random) throws SQLException {
    int from = 1 + random.nextInt(accounts);
    int to = 1 + random.nextInt(accounts);
    int amount = (1 + random.nextInt(100)) * (random.nextBoolean() ? 1 : -1);
    String update = "UPDATE %s.%s SET balance = balance + %d WHERE id = %d";
    statement.execute(update.formatted(database, "checking", -amount, from));
    statement.execute(update.formatted(database, "savings", amount, to));
    statement.execute(
        "INSERT INTO %s.ledger VALUES (NULL, %d, %d, %d, NOW(6))"
            .formatted(database, from, to, amount));
    return true;
  }

  /**
   * Keeps reading a copy, and fails on a state that the source never had. It judges, and counts,
   * the snapshots in which the sink calls all three tables copied, so it may start at any time.
   */
  public Workload audit(StoredState sink, String copy) {
    return audit(sink, copy, Duration.ofMillis(20));
  }

  public Workload audit(StoredState sink, String copy, Duration pause) {
    return Workload.start(
        sink.target(), 0, 1, pause, (statement, random) -> audit(statement, sink, copy));
  }

  private boolean audit(Statement statement, StoredState sink, String copy) throws SQLException {
    String sql =
        """
        SELECT (SELECT SUM(balance) FROM %1$s.checking), (SELECT SUM(balance) FROM %1$s.savings),
          (SELECT COALESCE(SUM(amount), 0) FROM %1$s.ledger)
        FROM DUAL WHERE 3 = (SELECT COUNT(*) FROM %2$s.table_status
          WHERE connector = ? AND table_schema = ? AND state <> 'copying'
            AND table_name IN ('checking', 'savings', 'ledger'))
        """
            .formatted(copy, sink.database());
    try (PreparedStatement query = statement.getConnection().prepareStatement(sql)) {
      query.setString(1, sink.connector());
      query.setString(2, copy);
      ResultSet sums = query.executeQuery();
      if (!sums.next()) {
        return false;
      }
      long opening = OPENING_BALANCE * accounts;
      long taken = opening - sums.getLong(1);
      long given = sums.getLong(2) - opening;
      if (taken != given || given != sums.getLong(3)) {
        throw new AssertionError(
            "A reader saw %d taken from checking, %d added to savings and %d in the ledger"
                .formatted(taken, given, sums.getLong(3)));
      }
      return true;
    } catch (SQLException e) {
      if (BEING_CREATED.contains(e.getErrorCode())) {
        return false;
      }
      throw e;
    }
  }
}
