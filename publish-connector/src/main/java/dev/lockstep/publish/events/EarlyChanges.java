package dev.lockstep.publish.events;

import dev.lockstep.common.sequence.CannotResume;
import dev.lockstep.common.stream.Message;
import dev.lockstep.common.table.TableId;
import dev.lockstep.publish.read.LookAhead;
import dev.lockstep.publish.read.Place;
import dev.lockstep.publish.tables.PublishedTable;
import dev.lockstep.publish.tables.PublishedTables;
import java.time.Instant;
import java.time.InstantSource;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Finds the columns of changes that come before their table's schema record. */
final class EarlyChanges {
  /** A source that runs writes a heartbeat every 2 s. */
  private static final long SILENCE_MILLIS = 10_000;

  private final PublishedTables tables;
  private final LookAhead ahead;
  private final InstantSource clock;

  /** The tables for which the search is over, with the fingerprint that it was for. */
  private final Map<TableId, String> settled = new HashMap<>();

  private @Nullable Instant waitingSince;
  private long lastRecord;

  /**
   * Where the topic ended when a search last gave up, so that the next need not wait there again.
   */
  private long silentAt = -1;

  EarlyChanges(PublishedTables tables, LookAhead ahead, InstantSource clock) {
    this.tables = tables;
    this.ahead = ahead;
    this.clock = clock;
  }

  boolean isSettled(Message.Change change) {
    return change.fingerprint().equals(settled.get(change.table()));
  }

  void forget(Collection<TableId> changed) {
    changed.forEach(settled::remove);
  }

  /** Since when a search has been under way; null if none is. */
  @Nullable Instant waitingSince() {
    return waitingSince;
  }

  long offset() {
    return ahead.offset();
  }

  /** Takes one step of the search. Returns the table with the change's columns, or null for now. */
  @Nullable PublishedTable settle(PublishedTable table, Message.Change change, Place place) {
    if (waitingSince == null) {
      waitingSince = clock.instant();
      lastRecord = clock.millis();
    }
    LookAhead.Found found = ahead.find(table.id(), place.offset());
    if (found == null && ahead.read()) {
      lastRecord = clock.millis();
    }
    if (found == null) {
      if (ahead.offset() != silentAt && clock.millis() - lastRecord < SILENCE_MILLIS) {
        return null;
      }
      silentAt = ahead.offset();
    }
    PublishedTable described =
        table.before(found == null ? LookAhead.Found.NOTHING : found, change.fingerprint());
    if (described == null && found != null) {
      throw CannotResume.inStream(
          "The stream does not say which columns %s had at offset %d: the table is set aside, or was changed again before the source described it. Leave it out with table.exclude.list, and restart the task, to publish the other tables."
              .formatted(table.id(), place.offset()));
    } else if (described == null) {
      return null;
    }
    waitingSince = null;
    settled.put(table.id(), change.fingerprint());
    return tables.settle(described, found == null ? null : found.definition());
  }
}
