package dev.lockstep.sink.memory;

import dev.lockstep.common.stream.Message;
import dev.lockstep.common.table.BucketSums;
import dev.lockstep.common.table.Buckets;
import dev.lockstep.common.table.Digest;
import dev.lockstep.common.table.KeyRange;
import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.common.table.TableFilter;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.value.Row;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.Predicate;

/** Tables of BIGINT columns in the database {@code shop}, keyed by the first. */
public final class Tables {
  public static final TableFilter SCOPE = new TableFilter(List.of("shop"), List.of(), List.of());

  static final List<String> COLUMNS = List.of("id", "v");

  private Tables() {}

  public static TableId id(String name) {
    return new TableId("shop", name);
  }

  /** With the columns {@code id} and {@code v}. */
  public static TableDefinition table(String name) {
    return table(id(name), COLUMNS);
  }

  public static TableDefinition table(TableId id, List<String> columns) {
    String clauses = String.join(" BIGINT NOT NULL, ", columns) + " BIGINT NOT NULL";
    return create(id, clauses + ", PRIMARY KEY (id)");
  }

  /** With the columns {@code id} and {@code v}, and these further indexes or foreign keys. */
  public static TableDefinition table(String name, String keys) {
    return create(id(name), "id BIGINT NOT NULL, v BIGINT NOT NULL, PRIMARY KEY (id), " + keys);
  }

  private static TableDefinition create(TableId id, String clauses) {
    MemoryTables tables = new MemoryTables();
    new MemorySql(tables, "CREATE TABLE %s (%s)".formatted(id, clauses), id.database()).run();
    return tables.get(id).definition();
  }

  public static long keyOf(Row row) {
    return (Long) row.get(0);
  }

  /** Whether an id lies in the range and in the chunk's buckets, and is no changed key. */
  public static Predicate<Long> covers(KeyRange range, Message.Chunk chunk) {
    return covers(range, chunk.buckets()).and(id -> !chunk.changedKeys().contains(new Row(id)));
  }

  public static Predicate<Long> covers(KeyRange range, Buckets buckets) {
    return id ->
        (buckets == null || buckets.chosen().contains((int) (Math.abs(id) % buckets.count())))
            && (range.after() == null || id > keyOf(range.after()))
            && (range.upTo() == null || id <= keyOf(range.upTo()));
  }

  public static Digest digest(List<Row> rows) {
    Digest digest = Digest.EMPTY;
    for (Row row : rows) {
      long hash = 0;
      for (int i = 0; i < row.size(); i++) {
        hash = new SplittableRandom(hash + String.valueOf(row.get(i)).hashCode()).nextLong();
      }
      digest = digest.plus(hash);
    }
    return digest;
  }

  /** A row's key stands for its CRC. */
  public static BucketSums sums(List<Row> rows, int count) {
    BucketSums sums = new BucketSums(count);
    rows.forEach(row -> sums.add(Math.abs(keyOf(row)), digest(List.of(row)).sum()));
    return sums;
  }
}
