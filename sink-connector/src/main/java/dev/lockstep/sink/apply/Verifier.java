package dev.lockstep.sink.apply;

import dev.lockstep.common.Refusal;
import dev.lockstep.common.state.TableState;
import dev.lockstep.common.stream.Message;
import dev.lockstep.common.table.Buckets;
import dev.lockstep.common.table.Digest;
import dev.lockstep.common.table.KeyRange;
import dev.lockstep.sink.config.OnMismatch;
import dev.lockstep.sink.destination.Destination;
import dev.lockstep.sink.destination.TargetDigest;
import dev.lockstep.sink.metrics.SinkMetrics;
import dev.lockstep.sink.state.SinkState;
import dev.lockstep.sink.tables.KeyOrder;
import dev.lockstep.sink.tables.TargetTable;
import java.time.InstantSource;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.concurrent.Future;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Compares checksums with the target. A digest is of the table at the checksum's own point of the
 * stream, and is computed on another connection while applying goes on.
 */
final class Verifier {
  private static final Logger LOG = LoggerFactory.getLogger(Verifier.class);

  /**
   * If a reconciliation finds a table's first rows all different, at least this many and a fiftieth
   * of the table, the rest is fetched without comparing.
   */
  private static final int SAMPLE_ROWS = 10_000;

  private record Pending(
      TargetTable table, Message.Checksum checksum, long generation, Future<TargetDigest> digest) {}

  private final Destination destination;
  private final SinkState state;
  private final InstantSource clock;
  private final OnMismatch policy;
  private final long delayMillis;
  private final SinkMetrics metrics;

  private final ChecksumThrottle throttle = new ChecksumThrottle();

  private final Map<TargetTable, Long> differingRows = new WeakHashMap<>();
  private final Deque<Pending> pending = new ArrayDeque<>();

  Verifier(ApplyContext context, Destination destination, SinkState state) {
    this.destination = destination;
    this.state = state;
    this.clock = context.clock();
    this.policy = context.config().onMismatch();
    this.delayMillis = context.config().delayMillis();
    this.metrics = context.metrics();
  }

  /**
   * Begins a comparison if the table can use the checksum. Every earlier change that reaches the
   * table must be committed.
   */
  void begin(TargetTable table, Message.Checksum checksum) throws InterruptedException {
    if (table.canUse(checksum.chunk()) && table.progress().copied()) {
      compare(table, checksum);
    } else if (table.state() == TableState.VERIFIED && !table.fits(checksum.chunk())) {
      table
          .editProgress()
          .cannotVerify(
              "The source's checksums no longer fit its columns, as after DDL with sql_log_bin=0.");
    }
  }

  private void compare(TargetTable table, Message.Checksum ofAllShapes)
      throws InterruptedException {
    Message.Checksum checksum = ofAllShapes.of(table.shape());
    if (checksum == null) {
      // The source had not heard of the shape yet, or these are another sink's buckets.
      if (ofAllShapes.chunk().buckets() == null) {
        table.editProgress().proof().owePass();
      }
      return;
    }
    if (checksum.chunk().buckets() == null
        && table.progress().reconciling()
        && table.progress().work().fetchesTheRest()) {
      return;
    }
    long now = clock.millis();
    long lag = now - delayMillis - state.committed().sourceTime();
    if (checksum.chunk().buckets() == null
        && throttle.skips(table.target(), table.progress(), checksum.chunk().keys(), lag, now)) {
      if (!table.progress().proof().passOwed()) {
        table.editProgress().proof().owePass();
      }
      return;
    }
    Future<TargetDigest> digest = digestOnceThereIsRoom(table, checksum);
    if (digest == null) {
      table.editProgress().proof().owePass();
      table
          .editProgress()
          .remark("The target had no free connection for its checksum, which is asked for again.");
      return;
    }
    pending.add(new Pending(table, checksum, table.progress().proof().generation(), digest));
  }

  boolean busy() {
    return !pending.isEmpty();
  }

  boolean busyWith(TargetTable table) {
    return pending.stream().anyMatch(each -> each.table().equals(table));
  }

  /**
   * Records finished comparisons in their tables' progress, each table's in order, and waits for
   * those of the {@code awaited} tables. Returns a refusal, if any, for the caller to throw after
   * committing the mismatch.
   */
  @Nullable Refusal collect(Predicate<TargetTable> awaited) throws InterruptedException {
    Set<TargetTable> unfinished = new HashSet<>();
    for (Pending each : List.copyOf(pending)) {
      if (unfinished.contains(each.table())
          || !(awaited.test(each.table()) || each.digest().isDone())) {
        unfinished.add(each.table());
        continue;
      }
      pending.remove(each);
      Refusal refusal = note(each);
      if (refusal != null) {
        return refusal;
      }
    }
    return null;
  }

  /**
   * Begins a digest, and first waits for others until it can. Returns null if it cannot although
   * none is running. A table without a key is hashed whole, so its digest is waited for last.
   */
  private @Nullable Future<TargetDigest> digestOnceThereIsRoom(
      TargetTable table, Message.Checksum checksum) throws InterruptedException {
    while (true) {
      Optional<Pending> running =
          pending.stream()
              .filter(each -> !each.digest().isDone())
              .min(Comparator.comparing(each -> each.table().layout().key().isEmpty()));
      Future<TargetDigest> digest = destination.digest(table, checksum);
      if (digest != null || running.isEmpty()) {
        return digest;
      }
      Futures.result(running.get().digest());
    }
  }

  private @Nullable Refusal note(Pending done) throws InterruptedException {
    TargetDigest result = Futures.result(done.digest());
    Digest found = result.digest();
    Buckets buckets = done.checksum().chunk().buckets();

    TargetTable table = done.table();
    if (table.progress().proof().generation() != done.generation()) {
      return null;
    }
    KeyRange keys = done.checksum().chunk().keys();
    Digest wanted = done.checksum().digest();
    KeyOrder order = destination.keyOrder(table);
    if (found.equals(wanted)) {
      if (table.editProgress().matched(keys, buckets, found.count(), clock.millis(), order)) {
        state.tables().judged(table, true);
        metrics.cleanPasses().incrementAndGet();
      }
      return null;
    }
    boolean expected = table.progress().reconciling();
    table.editProgress().mismatched(keys, buckets, result.differing(), order);
    if (expected) {
      if (table.progress().work().differsFromTheStart()
          && differingRows.merge(table, wanted.count(), Long::sum)
              > Math.max(SAMPLE_ROWS, table.estimatedRows() / 50)) {
        differingRows.remove(table);
        table.editProgress().work().fetchTheRest();
      }
      return null;
    }
    metrics.mismatches().incrementAndGet();
    state.tables().judged(table, false);
    String how =
        wanted.count() == found.count()
            ? "both have %d rows there, but not the same".formatted(found.count())
            : "the source has %d rows there and the target %d"
                .formatted(wanted.count(), found.count());
    String what =
        "Checksum mismatch in %s, keys after %s up to %s: %s."
            .formatted(
                table.target(),
                keys.after() == null ? "the start" : table.layout().describeKey(keys.after()),
                keys.upTo() == null ? "the end" : table.layout().describeKey(keys.upTo()),
                how);
    LOG.warn("{} {}", what, Objects.toString(table.progress().proof().otherWriter(), ""));
    return policy == OnMismatch.FAIL
        ? new Refusal(what + " Set checksum.on.mismatch=repair to have the range replaced.")
        : null;
  }
}
