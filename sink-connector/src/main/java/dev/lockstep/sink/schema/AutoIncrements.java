package dev.lockstep.sink.schema;

import static java.util.Objects.requireNonNull;

import dev.lockstep.common.stream.Message;
import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.common.table.TableId;
import dev.lockstep.sink.destination.TargetSchema;
import dev.lockstep.sink.tables.TargetTable;
import dev.lockstep.sink.tables.TargetTables;
import java.math.BigInteger;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Raises target tables' AUTO_INCREMENT counters to the source's, which rollbacks, ignored inserts
 * and deleted rows leave above every id in the table.
 */
public final class AutoIncrements {
  private static final Logger LOG = LoggerFactory.getLogger(AutoIncrements.class);
  private static final Duration RETRY = Duration.ofSeconds(10);

  private final TargetSchema schema;
  private final InstantSource clock;
  private final TargetTables tables;

  /** The counters that are still to be raised, by the source's table names. */
  private final Map<TableId, BigInteger> wanted = new HashMap<>();

  private Instant notBefore = Instant.MIN;

  public AutoIncrements(TargetSchema schema, TargetTables tables, InstantSource clock) {
    this.schema = schema;
    this.clock = clock;
    this.tables = tables;
  }

  /** Notes the source's counter, if the chunk carries it and the target's is lower. */
  public void note(Message.Chunk chunk) {
    BigInteger next = chunk.autoIncrement();
    if (next != null && trailing(chunk.table(), next) != null) {
      wanted.put(chunk.table(), next);
    }
  }

  /** Whether {@link #raise} has anything to do now. */
  public boolean due() {
    return !wanted.isEmpty() && clock.instant().isAfter(notBefore);
  }

  /** Raises the noted counters. Like all DDL this commits, so no rows may be uncommitted. */
  public void raise() {
    for (TableId source : List.copyOf(wanted.keySet())) {
      BigInteger next = requireNonNull(wanted.get(source));
      TableDefinition definition = trailing(source, next);
      if (definition == null || schema.setAutoIncrement(definition, next)) {
        wanted.remove(source);
      } else {
        LOG.warn(
            "The AUTO_INCREMENT counter of the copy of {} stays below the source's while a"
                + " transaction on the target has the table open",
            source);
        notBefore = clock.instant().plus(RETRY);
      }
    }
  }

  /** The target's table, if its counter is below {@code next}. */
  private @Nullable TableDefinition trailing(TableId source, BigInteger next) {
    TargetTable table = tables.of(source);
    TableDefinition definition = table == null || !table.takesChanges() ? null : table.definition();
    BigInteger current = definition == null ? null : schema.autoIncrement(definition);
    return current != null && current.compareTo(next) < 0 ? definition : null;
  }
}
