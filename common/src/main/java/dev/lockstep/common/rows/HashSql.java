package dev.lockstep.common.rows;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.lockstep.common.Refusal;
import dev.lockstep.common.table.BucketSums;
import dev.lockstep.common.table.Digest;
import dev.lockstep.common.table.KeyRange;
import dev.lockstep.common.value.Row;
import java.math.BigInteger;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Collection;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.ObjLongConsumer;
import java.util.stream.Collectors;

/** The statements that hash one table's rows. It is immutable. */
public final class HashSql {
  /**
   * Replaces a NULL hash in a sum. No number of real hashes outweighs it, so a negative sum reveals
   * the NULL.
   */
  private static final String NO_HASH = "-1" + "0".repeat(40);

  private final TableSql sql;
  private final String hash;
  private final String crc;

  public HashSql(TableSql sql) {
    this.sql = sql;
    hash = RowHash.of(sql.definition(), sql.storedColumns(), sql.layout());
    crc = RowHash.crc(sql.definition(), sql.storedColumns(), sql.layout());
  }

  /** Writes the condition that a row has one of the hashes that {@link #lockHashed} gave. */
  public void hashIn(Sql out, Collection<Long> hashes) {
    out.append(hash)
        .append(" IN (")
        .append(hashes.stream().map(Long::toUnsignedString).collect(Collectors.joining(",")))
        .append(")");
  }

  /** Locks the rows that meet a condition, and streams their written columns with their hashes. */
  public void lockHashed(Connection connection, Consumer<Sql> where, ObjLongConsumer<Row> rows)
      throws SQLException {
    List<Integer> columns = sql.writtenColumns();
    Sql query = sql.selecting(columns, hash);
    where.accept(query.append(" WHERE "));
    query
        .append(" FOR UPDATE")
        .query(
            connection,
            result -> rows.accept(sql.read(result, columns), hashAt(result, columns.size() + 1)));
  }

  /** Selects these columns, the CRC, and then a hash over each of these lists of columns. */
  Sql selectingHashes(List<Integer> columns, List<List<Integer>> hashed) {
    return sql.selecting(
        columns,
        crc
            + hashed.stream()
                .map(some -> "," + RowHash.of(sql.definition(), some, sql.layout()))
                .collect(Collectors.joining()));
  }

  long hashAt(ResultSet result, int column) throws SQLException {
    byte[] rowHash = result.getBytes(column);
    if (rowHash == null) {
      throw unhashable();
    }
    return Long.parseUnsignedLong(new String(rowHash, ISO_8859_1));
  }

  /** Sums inside MySQL what {@link RowHasher} would give. */
  public Digest digest(Connection connection, KeyRange range, List<Row> changedKeys)
      throws SQLException {
    return digest(connection, range, changedKeys, new BucketSums(1));
  }

  /** Also adds each row's hash to its bucket. */
  public Digest digest(
      Connection connection, KeyRange range, List<Row> changedKeys, BucketSums sums)
      throws SQLException {
    boolean grouped = sums.count() > 1;
    Sql query =
        new Sql().append("SELECT " + TableSql.RANGE_HINT + "COUNT(*),COALESCE(SUM(COALESCE(");
    query
        .append(hash)
        .append("," + NO_HASH + ")),0),")
        .append(grouped ? crc + "%" + sums.count() : "0")
        .append(" FROM " + sql.definition().id());
    sql.where(query, range, changedKeys);
    Digest[] digest = {Digest.EMPTY};
    query
        .append(grouped ? " GROUP BY 3" : "")
        .query(
            connection,
            result -> {
              BigInteger sum = result.getBigDecimal(2).toBigIntegerExact();
              if (sum.signum() < 0) {
                throw unhashable();
              }
              digest[0] =
                  new Digest(
                      digest[0].count() + result.getLong(1), digest[0].sum() + sum.longValue());
              sums.add(result.getLong(3), sum.longValue());
            });
    return digest[0];
  }

  private Refusal unhashable() {
    return new Refusal(
        Sql.tooLarge("The text that is hashed for a row of " + sql.definition().id()));
  }
}
