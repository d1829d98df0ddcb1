package dev.lockstep.publish.events;

import dev.lockstep.common.Refusal;
import dev.lockstep.common.sequence.CannotResume;
import dev.lockstep.common.sequence.RequestPacer;
import dev.lockstep.common.stream.Request;
import dev.lockstep.publish.config.PublishConfig;
import dev.lockstep.publish.offset.PublishOffset;
import dev.lockstep.publish.read.Bookmark;
import dev.lockstep.publish.read.LookAhead;
import dev.lockstep.publish.read.StreamCursor;
import dev.lockstep.publish.read.WholeUnits;
import dev.lockstep.publish.tables.ColumnListReview;
import dev.lockstep.publish.tables.PublishedTable;
import dev.lockstep.publish.tables.PublishedTables;
import dev.lockstep.publish.tables.TableHistory;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.List;
import org.apache.kafka.connect.source.SourceRecord;
import org.jspecify.annotations.Nullable;

/** Fills each of Connect's polls with events, and says what to ask the source for. */
public final class Publisher {
  private static final int MAX_POLL_RECORDS = 2048;
  private static final long MAX_POLL_BYTES = 4 << 20;
  private static final long MAX_POLL_MILLIS = 200;

  /** After DDL a schema record comes unasked, usually well within this time. */
  private static final Duration DEFINITION_PATIENCE = Duration.ofSeconds(2);

  private final PublishConfig config;
  private final WholeUnits units;
  private final PublishedTables tables;

  private final EarlyChanges early;
  private final Outbox outbox;
  private final UnitEvents events;
  private final RequestPacer pacer;
  private final PublishMetrics metrics;
  private final InstantSource clock;

  /** Null once events may be published. */
  private @Nullable ColumnListReview review;

  private @Nullable Refusal refusal;

  /**
   * @param ahead a second cursor on the stream, for looking ahead
   * @param topicEnd the offset at which the stream ends now
   */
  public Publisher(
      PublishConfig config,
      PublishOffset from,
      WholeUnits units,
      StreamCursor ahead,
      long topicEnd,
      TableHistory history,
      PublishMetrics metrics,
      InstantSource clock)
      throws IOException, InterruptedException {
    this.config = config;
    this.units = units;
    this.metrics = metrics;
    this.clock = clock;
    this.tables =
        new PublishedTables(config, history, from.tables(), from.catalogFor(), from.captured());

    this.early = new EarlyChanges(tables, new LookAhead(ahead), clock);
    if (tables.needsReview()) {
      long next = from.bookmark().after().offset() + 1;
      review = new ColumnListReview(tables, units.fork(ahead), next, topicEnd, clock);
    }
    this.outbox = new Outbox(config.topic(), tables, from);
    this.events = new UnitEvents(config, from, tables, early, outbox, metrics, clock);
    this.pacer = new RequestPacer(clock);
  }

  /** Adds what an operator can do about a stream that does not continue what was published. */
  public static Refusal withWayOn(CannotResume problem) {
    return new Refusal(
        problem.getMessage()
            + " Nothing past that point was published. To go on without what is missing: stop this"
            + " connector, set start.from=latest, reset its offsets and resume it. With"
            + " snapshot.mode=initial it then publishes every row again; a row that was deleted"
            + " meanwhile gets no delete event.");
  }

  /**
   * The next events, perhaps none. All that comes before a refusal is returned before it is thrown.
   */
  public List<SourceRecord> poll() throws IOException, InterruptedException {
    if (refusal != null) {
      throw refusal;
    }
    try {
      fill();
    } catch (CannotResume e) {
      refusal = withWayOn(e);
    } catch (Refusal e) {
      refusal = e;
    }
    events.reportChanges();
    return outbox.take();
  }

  /** The offset of the last event that {@link #poll} has returned. */
  public PublishOffset offset() {
    return outbox.last();
  }

  /** The point up to which the stream is handled. */
  public Bookmark bookmark() {
    return outbox.bookmark();
  }

  /** Whether each whole unit that was read has had its events. */
  public boolean isIdle() {
    return review == null && refusal == null && units.peek() == null;
  }

  /** Saves the tables' states as they are after the last unit, and returns where they are. */
  public TableHistory.@Nullable Range saveTables() throws IOException {
    return tables.save();
  }

  /** What to ask the source for now, if anything. */
  public @Nullable Request request() {
    List<PublishedTable> copying = tables.copying();
    metrics.tablesToCopy().set(copying.size());
    if (review != null) {
      return ifDue(List.of(), review.needsCatalog(), review.offset());
    }
    Instant waiting = early.waitingSince();
    if (waiting != null && clock.instant().isAfter(waiting.plus(DEFINITION_PATIENCE))) {
      return ifDue(List.of(), true, early.offset());
    }
    return bookmark().sequencer().position() == null
        ? null
        : ifDue(copying, tables.catalogFor().isEmpty(), bookmark().after().offset() + 1);
  }

  private @Nullable Request ifDue(List<PublishedTable> copying, boolean catalog, long offset) {
    List<Request.Need> needs =
        copying.stream().limit(Request.MAX_NEEDS).map(PublishedTable::need).toList();
    return pacer.asks(catalog, needs) ? new Request(config.name(), offset, catalog, needs) : null;
  }

  private void fill() throws IOException, InterruptedException {
    long deadline = clock.millis() + MAX_POLL_MILLIS;
    if (review != null && !review.advance(deadline)) {
      return;
    }
    review = null;
    long bytes = 0;
    while (outbox.size() < MAX_POLL_RECORDS && bytes < MAX_POLL_BYTES) {
      WholeUnits.Item item = units.peek();
      if (item instanceof WholeUnits.End end) {
        events.endUnit(end.bookmark(), end.position());
        units.remove();
      } else if (item instanceof WholeUnits.Part part && events.take(part)) {
        bytes += part.message().heapBytes();
        units.remove();
      } else if (clock.millis() > deadline
          || (item == null
              && !units.read(
                  outbox.size() > 0 ? Duration.ZERO : Duration.ofMillis(MAX_POLL_MILLIS)))) {
        return;
      }
    }
  }
}
