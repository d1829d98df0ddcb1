package dev.lockstep.source.plan;

import dev.lockstep.common.table.TableId;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Where in the topic the latest answer of each kind stands. A sink that has not read that far may
 * find there what it asks for, so its request is passed over; it repeats the request until it is
 * met.
 */
public final class RequestDeduplicator {
  private record Subject(@Nullable TableId table, TableScan.@Nullable Kind kind) {}

  private static final Subject CATALOG = new Subject(null, null);

  private final long runStart;
  private final Map<Subject, AtomicLong> offsets = new ConcurrentHashMap<>();

  /** What earlier runs answered lies before {@code runStart}. */
  public RequestDeduplicator(long runStart) {
    this.runStart = runStart;
  }

  /** Notes that the catalog is being written. The result takes its Kafka offset. */
  public LongConsumer catalog() {
    return written(CATALOG);
  }

  /** Notes that a range is being written. The result takes its Kafka offset. */
  public LongConsumer range(TableId table, TableScan.Kind kind) {
    return written(new Subject(table, kind));
  }

  public boolean shouldServeCatalog(long sinkOffset) {
    return shouldServe(CATALOG, sinkOffset);
  }

  public boolean shouldServe(TableId table, TableScan.Kind kind, long sinkOffset) {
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
