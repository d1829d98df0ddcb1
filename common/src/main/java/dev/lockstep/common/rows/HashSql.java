package dev.lockstep.common.rows;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.lockstep.common.Refusal;
import dev.lockstep.common.table.BucketSums;
import dev.lockstep.common.table.Digest;
import dev.lockstep.common.table.KeyRange;
import dev.lockstep.common.table.Layout;
import dev.lockstep.common.table.Names;
import dev.lockstep.common.value.ColumnDefinition;
import dev.lockstep.common.value.ColumnType;
import dev.lockstep.common.value.JsonType;
import dev.lockstep.common.value.Row;
import java.math.BigInteger;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Collection;
import java.util.List;
import java.util.StringJoiner;
import java.util.function.Consumer;
import java.util.function.ObjLongConsumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The statements that hash one table's rows. It is immutable. */
public final class HashSql {
  /**
   * Replaces a NULL hash in a sum. No number of real hashes outweighs it, so a negative sum reveals
   * the NULL.
   */
  private static final String NO_HASH = "-1" + "0".repeat(40);

  private final TableSql sql;
  private final boolean jsonTypes;
  private final String hash;
  private final String crc;

  public HashSql(TableSql sql) {
    this(sql, true);
  }

  /**
   * @param jsonTypes false to hash only the text of a JSON document, as the checksums of sources
   *     before 0.3.0 do
   */
  public HashSql(TableSql sql, boolean jsonTypes) {
    this.sql = sql;
    this.jsonTypes = jsonTypes;
    hash = hashOf(sql.storedColumns());
    crc = crc(sql);
  }

  /**
   * The first 64 bits of the SHA-256 of the columns' text. It is NULL if that text does not fit
   * {@code max_allowed_packet}.
   */
  private String hashOf(List<Integer> columns) {
    return hashOf(text(sql, columns, jsonTypes));
  }

  private static String hashOf(String text) {
    return "CAST(CONV(LEFT(SHA2(" + text + ",256),16),16,10) AS UNSIGNED)";
  }

  /** A hash of these columns, whether or not they are nullable. No checksum uses it. */
  public static String of(Layout columns) {
    StringJoiner fields = new StringJoiner(",", "CONCAT_WS(',',", ")").add("''");
    for (int i = 0; i < columns.columns().size(); i++) {
      fields.add("ISNULL(" + columns.quoted(i) + ")").add(columns.type(i).hash(columns.quoted(i)));
    }
    return hashOf(fields.toString());
  }

  /** The number by which a row falls into a bucket. It leaves out JSON's types. */
  static String crc(TableSql sql) {
    List<Integer> key = sql.layout().key();
    return "CRC32(" + text(sql, key.isEmpty() ? sql.storedColumns() : key, false) + ")";
  }

  private static String text(TableSql sql, List<Integer> columns, boolean jsonTypes) {
    StringJoiner fields = new StringJoiner(",", "CONCAT_WS(',',", ")").add("''");
    for (int i : columns) {
      ColumnDefinition column = sql.definition().columns().get(i);
      String name = Names.quote(column.name());
      // CONCAT_WS skips NULLs, so either 'N' or the value takes the column's place.
      if (column.nullable()) {
        fields.add("IF(" + name + " IS NULL,'N',NULL)");
      }
      ColumnType type = sql.layout().type(i);
      fields.add(
          !jsonTypes && type instanceof JsonType json ? json.hashOfText(name) : type.hash(name));
    }
    return fields.toString();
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
    sql.selecting(List.of(hash), columns)
        .append(" WHERE ")
        .write(where)
        .append(" FOR UPDATE")
        .query(connection, result -> rows.accept(sql.read(result, 1, columns), hashAt(result, 1)));
  }

  /** Selects the CRC, a hash over each of the {@code hashed} lists, and then the columns. */
  Sql selectingHashes(List<Integer> columns, List<List<Integer>> hashed) {
    return sql.selecting(
        Stream.concat(Stream.of(crc), hashed.stream().map(this::hashOf)).toList(), columns);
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
        new Sql()
            .append("SELECT " + TableSql.RANGE_HINT + "COUNT(*),COALESCE(SUM(COALESCE(h,")
            .append(NO_HASH + ")),0)," + (grouped ? "b" : "0") + " FROM (SELECT " + hash + " h")
            .append((grouped ? "," + crc + "%" + sums.count() + " b" : ""))
            .append(" FROM " + sql.definition().id());
    sql.where(query, range, changedKeys);
    // MySQL rejects the JSON_TABLE in a hash under GROUP BY. A LIMIT has it compute the hashes
    // first.
    query.append(grouped && jsonTypes && sql.layout().hasJson() ? " LIMIT " + Long.MAX_VALUE : "");
    query.append(") hashed");
    long count = 0;
    long total = 0;
    for (Group group : query.append(grouped ? " GROUP BY 3" : "").list(connection, Group::new)) {
      if (group.sum().signum() < 0) {
        throw unhashable();
      }
      count += group.rows();
      total += group.sum().longValue();
      sums.add(group.bucket(), group.sum().longValue());
    }
    return new Digest(count, total);
  }

  private record Group(long rows, BigInteger sum, long bucket) {
    Group(ResultSet result) throws SQLException {
      this(result.getLong(1), result.getBigDecimal(2).toBigIntegerExact(), result.getLong(3));
    }
  }

  private Refusal unhashable() {
    return new Refusal(
        Sql.tooLarge("The text that is hashed for a row of " + sql.definition().id()));
  }
}
