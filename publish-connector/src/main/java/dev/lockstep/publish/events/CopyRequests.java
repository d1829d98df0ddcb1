package dev.lockstep.publish.events;

import static java.util.Objects.requireNonNull;

import dev.lockstep.common.stream.Request;
import dev.lockstep.common.table.KeyRange;
import dev.lockstep.common.table.TableId;
import dev.lockstep.publish.tables.PublishedTable;
import java.time.InstantSource;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Decides when to ask the source for definitions and rows. A request is repeated until it is met.
 */
final class CopyRequests {
  private static final int MAX_NEEDS = 500;
  private static final long FIRST_PAUSE_MILLIS = 500;
  private static final long MAX_PAUSE_MILLIS = 8_000;

  private final String connector;
  private final InstantSource clock;
  private Set<TableId> asked = Set.of();
  private long pause = FIRST_PAUSE_MILLIS;
  private long lastAsked;

  CopyRequests(String connector, InstantSource clock) {
    this.connector = connector;
    this.clock = clock;
  }

  /** Returns null if nothing is needed, or it is too soon to ask again. */
  @Nullable Request due(List<PublishedTable> copying, boolean catalog, long offset) {
    List<PublishedTable> first = copying.stream().limit(MAX_NEEDS).toList();
    Set<TableId> names = first.stream().map(PublishedTable::id).collect(Collectors.toSet());
    if ((first.isEmpty() && !catalog) || !asked.containsAll(names)) {
      pause = FIRST_PAUSE_MILLIS;
    }
    asked = names;
    if ((first.isEmpty() && !catalog) || clock.millis() - lastAsked < pause) {
      return null;
    }
    pause = Math.min(MAX_PAUSE_MILLIS, pause * 3 / 2);
    lastAsked = clock.millis();
    return new Request(connector, offset, catalog, first.stream().map(CopyRequests::need).toList());
  }

  private static Request.Need need(PublishedTable table) {
    PublishedTable.Copy copy = requireNonNull(table.copy());
    return table.known() == PublishedTable.Known.DEFINITION
        ? new Request.Need(
            Request.Kind.COPY, table.id(), new KeyRange(copy.upTo(), null), table.keyShape())
        : Request.Need.whole(Request.Kind.SCHEMA, table.id());
  }
}
