package dev.lockstep.admin.diff;

import dev.lockstep.common.rows.RowHasher;
import dev.lockstep.common.rows.TableSql;
import dev.lockstep.common.shape.TableShape;
import dev.lockstep.common.table.BucketSums;
import dev.lockstep.common.table.KeyRange;
import dev.lockstep.common.table.Layout;
import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.common.value.Row;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One server's half of a table's comparison, over the columns and rows of the sink's shape. */
record Side(Connection connection, Layout layout, RowHasher hasher) {
  private static final int BUCKETS = 8192;

  /**
   * Leaves out the columns that the source's side lacks, since they belong to the target's owner.
   */
  static Side ofTarget(Connection connection, TableDefinition definition, Side source) {
    return of(
        connection,
        definition,
        new TableShape(
            definition.columnNames().stream()
                .filter(name -> !source.layout.names().contains(name))
                .toList(),
            null));
  }

  static Side of(Connection connection, TableDefinition definition, TableShape shape) {
    TableSql sql = new TableSql(definition, false, null);
    return new Side(
        connection,
        sql.layout().project(sql.layout().positionsWithout(shape.excluded())),
        new RowHasher(sql, List.of(shape)));
  }

  /** The rows' hashes in the order of their keys. A row outside the filter has a null hash. */
  Map<Row, @Nullable Long> hashes(KeyRange range, int limit) throws SQLException {
    Map<Row, @Nullable Long> hashes = new LinkedHashMap<>();
    hasher.read(connection, range, limit, row -> hashes.put(row.key(), row.shaped().get(0)));
    return hashes;
  }

  Map<Row, Long> hashes(Collection<Row> keys) throws SQLException {
    Map<Row, Long> hashes = new HashMap<>();
    hasher.read(
        connection,
        List.copyOf(keys),
        row ->
            Optional.ofNullable(row.shaped().get(0))
                .ifPresent(hash -> hashes.put(row.key(), hash)));
    return hashes;
  }

  BucketSums bucketSums() throws SQLException {
    BucketSums sums = new BucketSums(BUCKETS);
    forEachHash(hash -> sums.add(bucketOf(hash), hash));
    return sums;
  }

  /** How many of these buckets' rows have each hash. */
  Map<Long, Long> counts(List<Integer> buckets) throws SQLException {
    Set<Integer> wanted = Set.copyOf(buckets);
    Map<Long, Long> counts = new HashMap<>();
    forEachHash(
        hash -> {
          if (wanted.contains(bucketOf(hash))) {
            counts.merge(hash, 1L, Long::sum);
          }
        });
    return counts;
  }

  private void forEachHash(Consumer<Long> hashes) throws SQLException {
    hasher.read(
        connection,
        KeyRange.ALL,
        0,
        row -> Optional.ofNullable(row.shaped().get(0)).ifPresent(hashes));
  }

  /** The hash's upper bits choose the bucket, since a bucket's sum keeps only the lower ones. */
  private static int bucketOf(long hash) {
    return (int) (hash >>> (Integer.SIZE + 1)) % BUCKETS;
  }
}
