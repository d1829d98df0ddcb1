package dev.lockstep.source.plan;

import dev.lockstep.common.stream.Link;
import dev.lockstep.common.stream.Request;
import dev.lockstep.common.table.TableId;
import java.time.InstantSource;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/**
 * Spaces checksums for the sinks that are far from their targets. A sink must commit before it can
 * check a table that is changing, so it falls behind if such checksums come faster than it commits.
 * Sinks repeat their links, so none needs to survive a restart.
 */
public final class SinkLinks {
  private static final long FORGET_MILLIS = TimeUnit.MINUTES.toMillis(10);

  /** No sink can hold a pass up for longer than this after each chunk. */
  private static final long MAX_REST_MILLIS = 10_000;

  private record Heard(Link link, long at) {}

  private final SchemaCache tables;
  private final InstantSource clock;
  private final Map<String, Heard> bySink = new HashMap<>();

  /** When each table last changed. It is kept only while a sink is distant. */
  private final Map<TableId, Long> changedAt = new ConcurrentHashMap<>();

  private volatile boolean anyDistant;

  SinkLinks(SchemaCache tables, InstantSource clock) {
    this.tables = tables;
    this.clock = clock;
  }

  synchronized void note(Request request) {
    if (request.link() != null && request.connector() != null) {
      bySink.put(request.connector(), new Heard(request.link(), clock.millis()));
      forgetOutdated();
    }
  }

  /** The binlog reader calls this for every change. */
  public void changed(TableId table) {
    if (anyDistant) {
      changedAt.put(table, clock.millis());
    }
  }

  /** How long the most distant sink needs before a checksum may follow one of this table. */
  public long restMillisAfter(TableId table) {
    Link slowest = slowest();
    long rest =
        2 * (isChanging(table, slowest) ? slowest.commitMillis() : slowest.roundTripMillis());
    return Math.min(MAX_REST_MILLIS, rest);
  }

  private synchronized Link slowest() {
    forgetOutdated();
    long roundTrip = 0;
    long commit = 0;
    for (Heard heard : bySink.values()) {
      roundTrip = Math.max(roundTrip, heard.link().roundTripMillis());
      commit = Math.max(commit, heard.link().commitMillis());
    }
    return new Link(roundTrip, commit);
  }

  /** A sink commits a change within two commits' time: the one under way, and the change's own. */
  private boolean isChanging(TableId table, Link link) {
    long since = clock.millis() - 2 * link.commitMillis();
    return anyDistant
        && Stream.concat(Stream.of(table), tables.cascades().ancestors(table).stream())
            .anyMatch(each -> changedAt.getOrDefault(each, Long.MIN_VALUE) > since);
  }

  private void forgetOutdated() {
    long oldest = clock.millis() - FORGET_MILLIS;
    bySink.values().removeIf(heard -> heard.at() < oldest || heard.link().equals(Link.NEAR));
    anyDistant = !bySink.isEmpty();
    if (!anyDistant) {
      changedAt.clear();
    }
  }
}
