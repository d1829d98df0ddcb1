package dev.lockstep.sink.memory;

import dev.lockstep.common.table.BucketSums;
import dev.lockstep.common.table.Buckets;
import dev.lockstep.common.table.Digest;
import dev.lockstep.common.table.KeyPart;
import dev.lockstep.common.table.KeyRange;
import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.common.table.TableFilter;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.value.ColumnDefinition;
import dev.lockstep.common.value.Row;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.stream.Collectors;

/** Tables of BIGINT columns in the database {@code shop}, keyed by the first. */
public final class Tables {
  public static final TableFilter SCOPE = new TableFilter(List.of("shop"), List.of(), List.of());

  private Tables() {}

  public static TableId id(String name) {
    return new TableId("shop", name);
  }

  /** With the columns {@code id} and {@code v}. */
  public static TableDefinition table(String name) {
    return table(id(name), List.of("id", "v"));
  }

  public static TableDefinition table(TableId id, List<String> columns) {
    String clauses =
        columns.stream()
            .map(name -> "`" + name + "` bigint NOT NULL,\n  ")
            .collect(Collectors.joining());
    return new TableDefinition(
        id,
        "CREATE TABLE `%s` (\n  %sPRIMARY KEY (`id`)\n) ENGINE=InnoDB"
            .formatted(id.name(), clauses),
        "InnoDB",
        columns.stream()
            .map(name -> new ColumnDefinition(name, "bigint", null, false, false, false, false))
            .toList(),
        List.of(new KeyPart("id", 0, false)),
        false,
        List.of());
  }

  public static long keyOf(Row row) {
    return (Long) row.get(0);
  }

  /** The rows in the range, but for those with one of these keys. */
  public static List<Row> select(
      Map<Long, Row> rows, KeyRange range, Collection<Row> changedKeys, Buckets buckets) {
    return rows.values().stream()
        .filter(
            row ->
                buckets == null || buckets.chosen().contains((int) (keyOf(row) % buckets.count())))
        .filter(row -> range.after() == null || keyOf(row) > keyOf(range.after()))
        .filter(row -> range.upTo() == null || keyOf(row) <= keyOf(range.upTo()))
        .filter(row -> !changedKeys.contains(new Row(keyOf(row))))
        .toList();
  }

  public static Digest digest(List<Row> rows) {
    Digest digest = Digest.EMPTY;
    for (Row row : rows) {
      digest = digest.plus(new SplittableRandom(keyOf(row) << 32 ^ row.hashCode()).nextLong());
    }
    return digest;
  }

  /** A row's key stands for its CRC. */
  public static BucketSums sums(List<Row> rows, int count) {
    BucketSums sums = new BucketSums(count);
    rows.forEach(row -> sums.add(keyOf(row), digest(List.of(row)).sum()));
    return sums;
  }
}
