package dev.lockstep.source.plan;

import dev.lockstep.common.table.TableId;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Tracks the Kafka offset of the latest answer to each kind of request. A sink that has not read
 * that far may still find what it asks for, so its request is ignored. That is safe because a sink
 * repeats a request until it is met.
 */
public final class RequestDeduplicator {
  private record Subject(@Nullable TableId table, TableScan.@Nullable Kind kind) {}

  private static final Subject CATALOG = new Subject(null, null);

  private final long runStart;
  private final Map<Subject, AtomicLong> offsets = new ConcurrentHashMap<>();

  /**
   * {@code runStart} is the topic's end when this run began; earlier runs' answers lie before it.
   */
  public RequestDeduplicator(long runStart) {
    this.runStart = runStart;
  }

  /** Notes that the catalog is being written. Returns the callback for its Kafka offset. */
  public LongConsumer catalog() {
    return written(CATALOG);
  }

  /** Notes that a chunk is being written. Returns the callback for its Kafka offset. */
  public LongConsumer range(TableId table, TableScan.Kind kind) {
    return written(new Subject(table, kind));
  }

  boolean shouldServeCatalog(long sinkOffset) {
    return shouldServe(CATALOG, sinkOffset);
  }

  boolean shouldServe(TableId table, TableScan.Kind kind, long sinkOffset) {
    return shouldServe(new Subject(table, kind), sinkOffset);
  }

  private boolean shouldServe(Subject subject, long sinkOffset) {
    AtomicLong latest = offsets.get(subject);
    return sinkOffset > (latest == null ? runStart : latest.get());
  }

  private LongConsumer written(Subject subject) {
    AtomicLong offset = new AtomicLong(Long.MAX_VALUE);
    offsets.put(subject, offset);
    return offset::set;
  }
}
