package dev.lockstep.source.snapshot;

import dev.lockstep.common.Refusal;
import dev.lockstep.common.catalog.Catalog;
import dev.lockstep.common.mysql.Failures;
import dev.lockstep.common.position.Position;
import dev.lockstep.common.stream.Lineage;
import dev.lockstep.common.stream.Message;
import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.common.table.TableFilter;
import dev.lockstep.common.table.TableId;
import dev.lockstep.source.config.SourceConfig;
import dev.lockstep.source.emit.Emitter;
import dev.lockstep.source.emit.StreamLock;
import dev.lockstep.source.plan.RequestDeduplicator;
import dev.lockstep.source.plan.SchemaCache;
import dev.lockstep.source.server.Lineages;
import dev.lockstep.source.server.ReplicableTables;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/** Reads stale table definitions between two watermarks, and writes them as schema records. */
public final class SchemaReader {
  /** A sink can start writing to a captured table without any DDL, so lineage is polled. */
  private static final Duration LINEAGE_PERIOD = Duration.ofSeconds(10);

  private final StreamLock lock;
  private final Emitter emitter;
  private final RequestDeduplicator deduplicator;
  private final SchemaCache tables;
  private final SnapshotConnection session;
  private final TableFilter scope;
  private final SourceConfig config;
  private boolean listed;
  private Map<TableId, Lineage> lineages = Map.of();

  public SchemaReader(
      StreamLock lock,
      Emitter emitter,
      SchemaCache tables,
      RequestDeduplicator deduplicator,
      SnapshotConnection session,
      SourceConfig config) {
    this.lock = lock;
    this.emitter = emitter;
    this.deduplicator = deduplicator;
    this.tables = tables;
    this.session = session;
    this.scope = config.scope();
    this.config = config;
  }

  public void run() throws IOException, InterruptedException {
    while (true) {
      session.attempt(
          tables.awaitWork(LINEAGE_PERIOD)
              ? this::readStaleDefinitions
              : () -> readLineages(Set.of()));
    }
  }

  /**
   * Invalidates each table whose lineage has changed, except those {@code beingRead}, so that it is
   * announced again.
   */
  private void readLineages(Set<TableId> beingRead) throws SQLException, IOException {
    Set<TableId> captured = tables.names();
    captured.addAll(beingRead);
    Map<TableId, Lineage> before = lineages;
    lineages = Lineages.read(session.connection(), captured);
    tables.invalidate(
        captured.stream()
            .filter(
                table ->
                    !beingRead.contains(table)
                        && !Objects.equals(before.get(table), lineages.get(table)))
            .toList());
  }

  private void readStaleDefinitions() throws SQLException, IOException, InterruptedException {
    Set<TableId> wanted;
    Position since;
    try (StreamLock.Held held = lock.acquireAt(session.server().end())) {
      wanted = tables.beginReading();
      since = held.position();
    }
    session.awaitVisible(since);
    Catalog catalog = new Catalog(session.connection());
    if (!listed) {
      tables.invalidate(catalog.tables(scope.databases()).stream().filter(scope::matches).toList());
      listed = true;
      return;
    }
    Map<TableId, SchemaCache.Entry> found = new HashMap<>();
    Map<TableId, String> obstacles = new HashMap<>();
    Map<TableId, Exception> failed = new HashMap<>();
    for (TableId table : wanted) {
      try {
        ReplicableTables.Found read = ReplicableTables.read(catalog, table, scope);
        TableDefinition definition = read.definition();
        if (read.obstacle() != null) {
          obstacles.put(table, read.obstacle());
        }
        if (definition != null) {
          found.put(
              table,
              SchemaCache.Entry.of(
                  new Message.Schemas.Table(
                      definition,
                      catalog.estimatedRows(table),
                      catalog.autoIncrement(definition),
                      null)));
        }
      } catch (SQLException | RuntimeException e) {
        if (e instanceof SQLException sql && Failures.isTransient(sql)) {
          throw sql;
        }
        failed.put(table, e);
      }
    }
    readLineages(wanted);
    try (StreamLock.Held held = lock.acquireAt(session.server().end())) {
      for (Map.Entry<TableId, Exception> failure : failed.entrySet()) {
        // DDL that ran meanwhile explains any failure.
        if (tables.invalidatedAgain(failure.getKey())) {
          continue;
        } else if (failure.getValue() instanceof SQLException sql) {
          throw new Refusal(
              "The definition of %s cannot be read: %s. %s"
                  .formatted(failure.getKey(), Failures.describe(sql), Failures.advice(sql)));
        }
        throw (RuntimeException) failure.getValue();
      }
      emit(held, tables.endReading(wanted, found, obstacles));
    }
  }

  private void emit(StreamLock.Held held, Set<TableId> current) throws InterruptedException {
    SchemaCache.Listing all = tables.takeCatalog(System.nanoTime() / 1_000_000);
    if (all != null) {
      // The summary is stored anew, or each restart would take the answers that it lists as
      // unacknowledged to end at its own start.
      emitter.control(
          held,
          schemas(all.current(), true).withPending(all.pending()),
          deduplicator.addSummaryTo(emitter.offset().cursor()),
          deduplicator.catalog());
    } else if (tables.announced() && !current.isEmpty()) {
      emitter.control(held, schemas(current, false), null, null);
    }
  }

  private Message.Schemas schemas(Set<TableId> names, boolean complete) {
    return new Message.Schemas(
        tables.replicable(names).stream()
            .map(table -> table.withLineage(lineages.get(table.definition().id())))
            .toList(),
        complete,
        scope,
        config.checksumIntervalMillis() > 0,
        tables.setAside(names),
        config.copiesOnRequest() ? true : null,
        null);
  }

  /**
   * The current definitions, for a stream that begins in the past. A sink that adopts needs them to
   * apply the backlog, since the first ordinary schema record comes only after it.
   */
  public static Message.Schemas early(Connection connection, SourceConfig config)
      throws SQLException {
    Catalog catalog = new Catalog(connection);
    TableFilter scope = config.scope();
    List<TableId> captured =
        catalog.tables(scope.databases()).stream().filter(scope::matches).toList();
    Map<TableId, Lineage> lineages = Lineages.read(connection, Set.copyOf(captured));
    List<Message.Schemas.Table> found = new ArrayList<>();
    List<Message.Schemas.SetAside> setAside = new ArrayList<>();
    for (TableId table : captured) {
      ReplicableTables.Found read = ReplicableTables.read(catalog, table, scope);
      if (read.obstacle() != null) {
        setAside.add(new Message.Schemas.SetAside(table, read.obstacle()));
      } else if (read.definition() != null) {
        found.add(
            new Message.Schemas.Table(
                read.definition(), catalog.estimatedRows(table), null, lineages.get(table)));
      }
    }
    return new Message.Schemas(
        found,
        true,
        scope,
        config.checksumIntervalMillis() > 0,
        setAside,
        config.copiesOnRequest() ? true : null,
        System.currentTimeMillis());
  }
}
