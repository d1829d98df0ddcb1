package dev.lockstep.source.plan;

import static java.util.Objects.requireNonNull;

import dev.lockstep.common.table.Buckets;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.value.Row;
import dev.lockstep.source.offset.Cursor;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongConsumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Knows where in the topic the answers to requests lie. A request whose answer the sink has yet to
 * read is passed over. That is safe because a sink repeats a request until it is met.
 *
 * <p>An answer is a scan of the whole table, for a sink that can use one, or else a chunk that
 * starts at the very key that the sink asks for. So one sink's repairs never stand for another's.
 *
 * <p>Of earlier runs it knows only the summary that the {@link Cursor} has room for: where the
 * latest full pass ended, the latest whole scan of a table, and the latest chunk for each sink.
 * After a restart, a sink's new request may therefore be passed over until it has read the answer
 * to its previous one.
 */
public final class RequestDeduplicator {
  /** A request for a forgotten chunk is served again. */
  private static final int MAX_CHUNKS = 20_000;

  private static final int MAX_SUMMARY = 16;
  private static final long NOT_IN_KAFKA_YET = Long.MAX_VALUE;

  private record Whole(TableId table, TableScan.Kind kind) {}

  /** The buckets are hashed, since a chunk may have thousands. A collision only delays a sink. */
  private record Chunk(TableId table, TableScan.Kind kind, @Nullable Row after, int buckets) {
    static Chunk of(ScanSpec scan, @Nullable Row after, @Nullable Buckets buckets) {
      return new Chunk(scan.table(), scan.kind(), after, buckets == null ? 0 : buckets.hashCode());
    }
  }

  private final Map<Whole, AtomicLong> wholeScans = new HashMap<>();

  /** Kept in the order of their writing, so that the oldest is forgotten first. */
  private final Map<Chunk, AtomicLong> chunks = new LinkedHashMap<>();

  private final Map<String, Long> earlierRuns = new HashMap<>();
  private final Map<String, AtomicLong> summary = new HashMap<>();
  private AtomicLong catalog;

  /**
   * @param runStart the topic's end when this run began; earlier runs' answers lie before it
   * @param resumed the cursor that the run resumes from
   */
  public RequestDeduplicator(long runStart, Cursor resumed) {
    // Every run begins with the catalog.
    catalog = new AtomicLong(runStart);
    Map<String, Long> answers = resumed.answers();
    if (answers == null) {
      Stream.of(TableScan.Kind.values()).forEach(kind -> earlierRuns.put(kind.name(), runStart));
    } else {
      answers.forEach((subject, end) -> earlierRuns.put(subject, Math.min(end, runStart)));
    }
    earlierRuns.forEach((subject, end) -> summary.put(subject, new AtomicLong(end)));
  }

  /** Notes that the catalog is being written. Returns the callback for its Kafka offset. */
  public synchronized LongConsumer catalog() {
    catalog = new AtomicLong(NOT_IN_KAFKA_YET);
    return catalog::set;
  }

  /**
   * Notes that the scan's next chunk is being written. Returns the callback for its Kafka offset.
   *
   * @param after the key after which the chunk starts
   */
  public synchronized LongConsumer chunk(TableScan scan, @Nullable Row after) {
    return chunk(scan.spec, scan.remaining().after(), after);
  }

  /** As {@link #chunk}, for all of a table that was read in another table's snapshot. */
  public synchronized LongConsumer wholeCopy(TableId table) {
    return chunk(ScanSpec.whole(table, TableScan.Kind.COPY, TableScan.Purpose.REQUEST), null, null);
  }

  private LongConsumer chunk(ScanSpec scan, @Nullable Row reached, @Nullable Row after) {
    AtomicLong offset = new AtomicLong(NOT_IN_KAFKA_YET);
    if (scan.readsAll()) {
      wholeScans.put(new Whole(scan.table(), scan.kind()), offset);
      summarize(
          scan.purpose() == TableScan.Purpose.FULL_PASS ? scan.kind().name() : ofTable(scan),
          offset);
    } else {
      if (scan.requester() != null) {
        summarize(forSink(scan), offset);
      }
      // A scan that has started over from the first row still answers its own request.
      remember(Chunk.of(scan, scan.span().after(), scan.buckets()), offset);
      remember(Chunk.of(scan, reached, scan.buckets()), offset);
    }
    if (!scan.readsAll() || after == null) {
      remember(Chunk.of(scan, after, scan.buckets()), offset);
    }
    return offset::set;
  }

  /** The cursor with the summary that the next run needs. */
  public synchronized Cursor addSummaryTo(Cursor cursor) {
    Map<String, Long> answers = new TreeMap<>();
    summary.forEach((subject, end) -> answers.put(subject, end.get()));
    return cursor.withAnswers(answers);
  }

  synchronized boolean shouldServeCatalog(long sinkOffset) {
    return sinkOffset > catalog.get();
  }

  synchronized boolean shouldServe(ScanSpec wanted, long sinkOffset) {
    Row after = wanted.span().after();
    long answered =
        Math.max(
            earlierRuns.getOrDefault(forSink(wanted), -1L),
            Math.max(
                offsetOf(chunks.get(Chunk.of(wanted, after, null))),
                offsetOf(chunks.get(Chunk.of(wanted, after, wanted.buckets())))));
    if (wanted.takesAnyWholeScan()) {
      answered =
          Math.max(answered, offsetOf(wholeScans.get(new Whole(wanted.table(), wanted.kind()))));
      answered = Math.max(answered, earlierRuns.getOrDefault(wanted.kind().name(), -1L));
      answered = Math.max(answered, earlierRuns.getOrDefault(ofTable(wanted), -1L));
    }
    return sinkOffset > answered;
  }

  private void remember(Chunk chunk, AtomicLong offset) {
    chunks.remove(chunk);
    chunks.put(chunk, offset);
    if (chunks.size() > MAX_CHUNKS) {
      chunks.remove(chunks.keySet().iterator().next());
    }
  }

  private static long offsetOf(@Nullable AtomicLong answer) {
    return answer == null ? -1 : answer.get();
  }

  /** When there is no more room, the oldest subject is counted as part of a full pass. */
  private void summarize(String subject, AtomicLong offset) {
    summary.put(subject, offset);
    while (summary.size() > MAX_SUMMARY) {
      String oldest =
          summary.entrySet().stream()
              .filter(entry -> entry.getKey().contains(" "))
              .min(Comparator.comparingLong(entry -> entry.getValue().get()))
              .orElseThrow()
              .getKey();
      summary.merge(
          oldest.substring(0, oldest.indexOf(' ')),
          requireNonNull(summary.remove(oldest)),
          (one, other) -> one.get() > other.get() ? one : other);
    }
  }

  private static String ofTable(ScanSpec scan) {
    return scan.kind() + " of " + scan.table();
  }

  private static String forSink(ScanSpec scan) {
    return scan.kind() + " for " + scan.requester();
  }
}
