package dev.lockstep.admin.promote;

import dev.lockstep.admin.objects.AdminSession;
import dev.lockstep.common.catalog.Catalog;
import dev.lockstep.common.mysql.Queries;
import dev.lockstep.common.state.TableStatus;
import dev.lockstep.common.table.NameCase;
import dev.lockstep.common.table.TableId;
import java.math.BigInteger;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Chooses AUTO_INCREMENT counters when the old primary's are unknown. Its lost commits have ids
 * above the target's highest, and can be put back later only if no new row takes those ids.
 */
final class IdGaps {
  static final BigInteger WIDEST = BigInteger.valueOf(1_000_000);

  /** A narrow column gives up no more than one in this many of the ids that it has left. */
  private static final BigInteger SHARE = BigInteger.valueOf(100);

  private IdGaps() {}

  /** The counters to raise the target's tables to, by the source's table names. */
  static Map<TableId, BigInteger> counters(AdminSession next, List<TableStatus> tables)
      throws SQLException {
    Map<TableId, BigInteger> held = next.counters();
    Map<TableId, BigInteger> highest = highestIds(next);
    Map<TableId, BigInteger> wanted = new HashMap<>();
    for (TableStatus table : tables) {
      BigInteger limit = highest.get(table.target());
      if (limit != null) {
        wanted.put(table.source(), after(held.getOrDefault(table.target(), BigInteger.ONE), limit));
      }
    }
    return wanted;
  }

  static BigInteger after(BigInteger counter, BigInteger highestId) {
    BigInteger left = highestId.subtract(counter).max(BigInteger.ZERO);
    return counter.add(left.divide(SHARE).min(WIDEST));
  }

  /** The highest id that each table's AUTO_INCREMENT column can hold. */
  private static Map<TableId, BigInteger> highestIds(AdminSession next) throws SQLException {
    NameCase names = new Catalog(next.connection()).nameCase();
    Map<TableId, BigInteger> highest = new HashMap<>();
    for (String database : next.databases()) {
      Queries.list(
              next.connection(),
              "SELECT TABLE_NAME, DATA_TYPE, COLUMN_TYPE LIKE '%unsigned%' FROM"
                  + " information_schema.COLUMNS WHERE TABLE_SCHEMA = ? AND EXTRA LIKE"
                  + " '%auto_increment%'",
              row ->
                  Map.entry(
                      names.fold(new TableId(database, row.getString(1))),
                      highestId(row.getString(2), row.getBoolean(3))),
              database)
          .forEach(column -> highest.put(column.getKey(), column.getValue()));
    }
    return highest;
  }

  static BigInteger highestId(String type, boolean unsigned) {
    int sign = unsigned ? 0 : 1;
    int bits =
        switch (type) {
          case "tinyint" -> 8 - sign;
          case "smallint" -> 16 - sign;
          case "mediumint" -> 24 - sign;
          case "int" -> 32 - sign;
          case "float" -> 24;
          case "double" -> 53;
          default -> 64 - sign;
        };
    return BigInteger.TWO.pow(bits).subtract(BigInteger.ONE);
  }
}
