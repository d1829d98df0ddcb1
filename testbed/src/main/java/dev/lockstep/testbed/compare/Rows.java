package dev.lockstep.testbed.compare;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import dev.lockstep.testbed.compare.Side.Column;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Compares one table's rows as multisets. A first pass sums row hashes into buckets; a second holds
 * only the rows of a few buckets that differ, to name them.
 */
final class Rows {
  private static final int BUCKETS = 1 << 14;
  private static final int NAMED_BUCKETS = 12;
  private static final int SHOWN_BYTES = 40;

  private record Hash(int bucket, long value) {}

  /** A row, and how many more of it the source has than the target. */
  private record Surplus(String row, long count) {
    Surplus plus(Surplus other) {
      return new Surplus(row, count + other.count);
    }
  }

  private final String table;
  private final List<Column> columns;
  private final MessageDigest digest;
  private long sourceRows;

  Rows(String table, List<Column> columns) {
    this.table = table;
    this.columns = columns;
    try {
      digest = MessageDigest.getInstance("SHA-256");
    } catch (NoSuchAlgorithmException e) {
      throw new IllegalStateException(e);
    }
  }

  long sourceRows() {
    return sourceRows;
  }

  List<String> differences(Side source, Side target) throws SQLException {
    long[] sums = new long[BUCKETS];
    sourceRows = sum(source, 1, sums);
    long targetRows = sum(target, -1, sums);
    Set<Integer> differing =
        IntStream.range(0, BUCKETS)
            .filter(b -> sums[b] != 0)
            .limit(NAMED_BUCKETS)
            .boxed()
            .collect(toSet());
    if (differing.isEmpty()) {
      return List.of();
    }
    Map<Hash, Surplus> surplus = new HashMap<>();
    collect(source, 1, differing, surplus);
    collect(target, -1, differing, surplus);
    String heading =
        "%s: rows differ, of %d on the source and %d on the target"
            .formatted(table, sourceRows, targetRows);
    Stream<String> named =
        surplus.values().stream()
            .filter(s -> s.count() != 0)
            .map(
                s ->
                    "%s: %s: %d more on the %s"
                        .formatted(
                            table,
                            s.row(),
                            Math.abs(s.count()),
                            s.count() > 0 ? "source" : "target"))
            .sorted();
    return Stream.concat(Stream.of(heading), named).toList();
  }

  private long sum(Side side, int sign, long[] sums) throws SQLException {
    LongAdder count = new LongAdder();
    side.scan(
        select(side),
        row -> {
          Hash hash = hash(row);
          sums[hash.bucket()] += sign * hash.value();
          count.increment();
        });
    return count.sum();
  }

  private void collect(Side side, int sign, Set<Integer> buckets, Map<Hash, Surplus> surplus)
      throws SQLException {
    side.scan(
        select(side),
        row -> {
          Hash hash = hash(row);
          if (buckets.contains(hash.bucket())) {
            surplus.merge(hash, new Surplus(describe(row), sign), Surplus::plus);
          }
        });
  }

  private String select(Side side) {
    String list = columns.stream().map(Column::expression).collect(joining(", "));
    return "SELECT " + list + " FROM " + side.qualified(table);
  }

  private Hash hash(List<byte @Nullable []> row) {
    for (byte[] value : row) {
      digest.update(ByteBuffer.allocate(4).putInt(value == null ? -1 : value.length).array());
      if (value != null) {
        digest.update(value);
      }
    }
    ByteBuffer bytes = ByteBuffer.wrap(digest.digest());
    return new Hash(bytes.getInt() & (BUCKETS - 1), bytes.getLong() | 1);
  }

  private String describe(List<byte @Nullable []> row) {
    return IntStream.range(0, row.size())
        .mapToObj(i -> columns.get(i).label() + "=" + show(row.get(i)))
        .collect(joining(", ", "(", ")"));
  }

  private static String show(byte @Nullable [] value) {
    if (value == null) {
      return "NULL";
    }
    byte[] head = Arrays.copyOf(value, Math.min(value.length, SHOWN_BYTES));
    boolean printable = IntStream.range(0, head.length).allMatch(i -> head[i] >= ' ');
    String shown =
        printable ? "'" + new String(head, US_ASCII) + "'" : "0x" + HexFormat.of().formatHex(head);
    return head.length == value.length
        ? shown
        : "%s...(%d bytes, hash %08x)".formatted(shown, value.length, Arrays.hashCode(value));
  }
}
