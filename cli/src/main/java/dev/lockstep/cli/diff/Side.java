package dev.lockstep.cli.diff;

import dev.lockstep.common.Refusal;
import dev.lockstep.common.catalog.Catalog;
import dev.lockstep.common.rows.TableSql;
import dev.lockstep.common.table.BucketSums;
import dev.lockstep.common.table.Buckets;
import dev.lockstep.common.table.KeyRange;
import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.value.Row;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** One server's half of a table's comparison. */
record Side(Connection connection, TableDefinition definition, TableSql sql) {
  private static final int BUCKETS = 8192;

  static Side of(Connection connection, TableId table) throws SQLException {
    TableDefinition definition = new Catalog(connection).definition(table);
    if (definition == null) {
      throw new Refusal("One of the servers has no table " + table + ".");
    }
    return new Side(connection, definition, new TableSql(definition, false, null));
  }

  /** The rows' hashes by key, in the key's order. */
  Map<Row, Long> hashes(KeyRange range, int limit) throws SQLException {
    Map<Row, Long> hashes = new LinkedHashMap<>();
    sql.readHashes(connection, range, limit, (key, hash, crc) -> hashes.put(key, hash));
    return hashes;
  }

  Map<Row, Long> hashes(Collection<Row> keys) throws SQLException {
    Map<Row, Long> hashes = new HashMap<>();
    sql.readHashes(connection, List.copyOf(keys), (key, hash, crc) -> hashes.put(key, hash));
    return hashes;
  }

  BucketSums bucketSums() throws SQLException {
    BucketSums sums = new BucketSums(BUCKETS);
    sql.digest(connection, KeyRange.ALL, List.of(), sums);
    return sums;
  }

  /** How many of these buckets' rows have each hash. */
  Map<Long, Long> counts(List<Integer> buckets) throws SQLException {
    Map<Long, Long> counts = new HashMap<>();
    new TableSql(definition, false, new Buckets(BUCKETS, buckets))
        .readHashes(
            connection, KeyRange.ALL, 0, (key, hash, crc) -> counts.merge(hash, 1L, Long::sum));
    return counts;
  }
}
