package dev.lockstep.admin.diff;

import dev.lockstep.admin.diff.TableDifferences.How;
import dev.lockstep.common.Refusal;
import dev.lockstep.common.mysql.Slices;
import dev.lockstep.common.table.BucketSums;
import dev.lockstep.common.table.KeyRange;
import dev.lockstep.common.table.Layout;
import dev.lockstep.common.value.Row;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Compares one table's rows by their hashes, without a lock. A row may seem to differ only because
 * the sink has yet to apply its last change, so it is read again after the sink has caught up.
 */
final class TableDiff {
  private static final int CHUNK_ROWS = 5_000;
  private static final int ROUNDS = 6;

  /**
   * A table without a key is read in up to eight scans, so that an eighth of its hashes is in
   * memory at a time.
   */
  private static final int BUCKETS_PER_SCAN = 1024;

  /** Takes each difference. Rows without a key cannot be named, so they come as a number. */
  interface Listener {
    void differs(How kind, @Nullable String key, long rows);
  }

  interface CatchUp {
    void await() throws InterruptedException;
  }

  private interface Reading<K> {
    Map<K, Long> of(Side side) throws SQLException;
  }

  private record Values(@Nullable Long source, @Nullable Long target) {}

  private final Side source;
  private final Side target;
  private final CatchUp catchUp;
  private final Listener listener;
  private long unsettled;

  TableDiff(Side source, Side target, CatchUp catchUp, Listener listener) {
    this.source = source;
    this.target = target;
    this.catchUp = catchUp;
    this.listener = listener;
  }

  /** Returns how many rows changed too often to be compared. */
  long run() throws SQLException, InterruptedException {
    Layout layout = source.layout();
    Layout other = target.layout();
    if (!layout.fingerprint().equals(other.fingerprint()) || !layout.key().equals(other.key())) {
      throw new Refusal(
          "Its columns or its key differ between the servers. lockstep status shows whether the"
              + " sink is behind.");
    }
    if (layout.key().isEmpty()) {
      byBuckets();
    } else {
      byKeys();
    }
    return unsettled;
  }

  private void byKeys() throws SQLException, InterruptedException {
    Set<Row> suspects = new LinkedHashSet<>();
    Row after = null;
    Map<Row, @Nullable Long> next = source.hashes(KeyRange.ALL, CHUNK_ROWS);
    do {
      Map<Row, @Nullable Long> wanted = next;
      Row upTo = endOf(wanted);
      Both<Map<Row, @Nullable Long>> read = readAhead(new KeyRange(after, upTo));
      next = read.source();
      Map<Row, @Nullable Long> held = read.target();
      Row heldTo = endOf(held);
      if (heldTo != null && !heldTo.equals(upTo)) {
        upTo = heldTo;
        wanted = source.hashes(new KeyRange(after, upTo), 0);
        next = chunkAfter(upTo);
      }
      suspects.addAll(differing(wanted, held));
      after = upTo;
      if (after == null || suspects.size() >= CHUNK_ROWS) {
        confirm(suspects, side -> side.hashes(suspects))
            .forEach(
                (key, values) ->
                    listener.differs(
                        values.target() == null
                            ? How.MISSING
                            : values.source() == null ? How.EXTRA : How.CHANGED,
                        source.layout().describeKey(key),
                        1));
      }
    } while (after != null);
  }

  /** The source hashes the chunk after the range while the target hashes the range itself. */
  private Both<Map<Row, @Nullable Long>> readAhead(KeyRange range)
      throws SQLException, InterruptedException {
    return Both.read(() -> chunkAfter(range.upTo()), () -> target.hashes(range, CHUNK_ROWS));
  }

  private Map<Row, @Nullable Long> chunkAfter(@Nullable Row key) throws SQLException {
    return key == null ? Map.of() : source.hashes(new KeyRange(key, null), CHUNK_ROWS);
  }

  /** The last key of a full chunk; null for one that reaches the end of its range. */
  private static @Nullable Row endOf(Map<Row, ?> chunk) {
    return chunk.keySet().stream().skip(CHUNK_ROWS - 1).findFirst().orElse(null);
  }

  private void byBuckets() throws SQLException, InterruptedException {
    Both<BucketSums> sums = Both.read(source::bucketSums, target::bucketSums);
    List<Integer> all = sums.source().differingFrom(sums.target());
    for (List<Integer> buckets : Slices.of(all, BUCKETS_PER_SCAN)) {
      for (Values counts :
          confirm(
                  differing(source.counts(buckets), target.counts(buckets)),
                  side -> side.counts(buckets))
              .values()) {
        long lacking =
            Objects.requireNonNullElse(counts.source(), 0L)
                - Objects.requireNonNullElse(counts.target(), 0L);
        listener.differs(lacking > 0 ? How.MISSING : How.EXTRA, null, Math.abs(lacking));
      }
    }
  }

  private static <K> Set<K> differing(Map<K, ?> wanted, Map<K, ?> held) {
    return Stream.concat(wanted.keySet().stream(), held.keySet().stream())
        .filter(key -> !Objects.equals(wanted.get(key), held.get(key)))
        .collect(Collectors.toCollection(LinkedHashSet::new));
  }

  /**
   * Empties {@code suspects}. Returns those that differed in two rounds in a row, while the
   * source's value stood still.
   */
  private <K> Map<K, Values> confirm(Set<K> suspects, Reading<K> reading)
      throws SQLException, InterruptedException {
    Map<K, Values> confirmed = new LinkedHashMap<>();
    Map<K, Values> lastRound = new HashMap<>();
    for (int round = 0; round < ROUNDS && !suspects.isEmpty(); round++) {
      Map<K, Long> before = reading.of(source);
      catchUp.await();
      Map<K, Long> held = reading.of(target);
      Map<K, Long> after = reading.of(source);
      for (K key : List.copyOf(suspects)) {
        Values now = new Values(after.get(key), held.get(key));
        if (Objects.equals(now.target(), now.source())
            || Objects.equals(now.target(), before.get(key))) {
          suspects.remove(key);
        } else if (now.equals(lastRound.put(key, now))
            && Objects.equals(now.source(), before.get(key))) {
          suspects.remove(key);
          confirmed.put(key, now);
        }
      }
    }
    unsettled += suspects.size();
    suspects.clear();
    return confirmed;
  }
}
