package dev.lockstep.source.snapshot;

import dev.lockstep.common.Refusal;
import dev.lockstep.common.catalog.Catalog;
import dev.lockstep.common.mysql.Failures;
import dev.lockstep.common.mysql.Slices;
import dev.lockstep.common.position.Position;
import dev.lockstep.common.shape.Selection;
import dev.lockstep.common.stream.Message;
import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.common.table.TableFilter;
import dev.lockstep.common.table.TableId;
import dev.lockstep.source.config.SourceConfig;
import dev.lockstep.source.emit.Emitter;
import dev.lockstep.source.emit.StreamLock;
import dev.lockstep.source.plan.SchemaCache;
import dev.lockstep.source.run.RunContext;
import dev.lockstep.source.server.ReplicableTables;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads stale table definitions between two watermarks, and writes them as schema records. */
public final class SchemaReader {
  /** A sink can start writing to a captured table without any DDL, so lineage is polled. */
  private static final Duration LINEAGE_PERIOD = Duration.ofSeconds(10);

  /**
   * A schema record costs a sink about as much as a statement, so statements in a row share one.
   */
  private static final Duration MIN_READ_INTERVAL = Duration.ofMillis(100);

  private final RunContext run;
  private final SchemaCache tables;
  private final Emitter emitter;
  private final SnapshotConnection session;
  private boolean listed;

  /** Whether the next record must have all databases. It stays so when a read fails. */
  private boolean owesDatabases;

  private final Lineages lineages = new Lineages();
  private long lineagesDue = System.nanoTime();

  public SchemaReader(RunContext run, SnapshotConnection session) {
    this.run = run;
    this.tables = run.tables();
    this.emitter = run.emitter();
    this.session = session;
  }

  public void keepCurrent() throws IOException, InterruptedException {
    while (true) {
      if (!owesDatabases && !tables.awaitWork(LINEAGE_PERIOD)) {
        session.attempt(() -> readAllLineages(Set.of()));
        continue;
      }
      session.attempt(this::readStaleDefinitions);
      if (tables.announced()) {
        Thread.sleep(MIN_READ_INTERVAL.toMillis());
      }
    }
  }

  /**
   * Invalidates each table whose lineage has changed, except those {@code beingRead}, so that it is
   * announced again.
   */
  private void readAllLineages(Set<TableId> beingRead) throws SQLException, IOException {
    Set<TableId> captured = tables.names();
    captured.addAll(beingRead);
    List<TableId> changed = lineages.read(session.connection(), captured);
    tables.invalidate(changed.stream().filter(table -> !beingRead.contains(table)).toList());
    lineagesDue = System.nanoTime() + LINEAGE_PERIOD.toNanos();
  }

  private void readStaleDefinitions() throws SQLException, IOException, InterruptedException {
    Set<TableId> wanted;
    Position since;
    try (StreamLock.Held held = run.lock().acquireAt(session.end())) {
      wanted = tables.beginReading();
      owesDatabases |= tables.takeStaleDatabases();
      since = held.position();
    }
    session.awaitVisible(since);
    Catalog catalog = new Catalog(session.connection());
    if (!listed) {
      tables.invalidate(ReplicableTables.captured(catalog, run.scope()));
      listed = true;
      return;
    }
    Map<TableId, Exception> failed = new HashMap<>();
    Map<TableId, Read> read = read(catalog, wanted, failed);
    if (tables.isCatalogWanted() || System.nanoTime() - lineagesDue >= 0) {
      readAllLineages(wanted);
    } else {
      lineages.read(session.connection(), wanted);
    }
    Map<String, String> databases = databases(catalog, run.scope());
    try (StreamLock.Held held = run.lock().acquireAt(session.end())) {
      // DDL that ran meanwhile explains any failure.
      failed.keySet().removeIf(tables::invalidatedAgain);
      failed.forEach(SchemaReader::refuse);
      read.keySet().removeIf(tables::invalidatedAgain);
      // The selection may only see definitions that hold at the stream's position.
      Selection selection = emitter.selection(held);
      selection =
          tables.announced()
              ? selection.seeing(definitions(read))
              : selection.seeingAll(definitions(read), unread(read), table -> false);
      emitter.select(held, selection);
      emit(held, store(tables, wanted, read, selection), databases);
    }
  }

  private static void refuse(TableId table, Exception failure) {
    throw failure instanceof SQLException sql
        ? new Refusal(
            "The definition of %s cannot be read: %s. %s"
                .formatted(table, Failures.describe(sql), Failures.advice(sql)))
        : (RuntimeException) failure;
  }

  /** A table with all of its columns, as the server has described it. */
  private record Read(ReplicableTables.Found found, long estimatedRows) {}

  /** A table that cannot be read is put into {@code failed}, unless the error is transient. */
  private static Map<TableId, Read> read(
      Catalog catalog, Collection<TableId> wanted, Map<TableId, Exception> failed)
      throws SQLException {
    Map<TableId, ReplicableTables.Found> found = new HashMap<>();
    for (List<TableId> some : Slices.of(List.copyOf(wanted), Catalog.READ_AHEAD)) {
      catalog.readAhead(some);
      for (TableId table : some) {
        try {
          found.put(table, ReplicableTables.read(catalog, table));
        } catch (SQLException | RuntimeException e) {
          if (e instanceof SQLException sql && Failures.isTransient(sql)) {
            throw sql;
          }
          failed.put(table, e);
        }
      }
    }
    Map<TableId, Long> rows =
        catalog.estimatedRows(
            found.entrySet().stream()
                .filter(each -> each.getValue().definition() != null)
                .map(Map.Entry::getKey)
                .toList());
    Map<TableId, Read> read = new TreeMap<>();
    found.forEach((table, each) -> read.put(table, new Read(each, rows.getOrDefault(table, 0L))));
    return read;
  }

  private static List<TableDefinition> definitions(Map<TableId, Read> read) {
    return read.values().stream().flatMap(t -> Stream.ofNullable(t.found().definition())).toList();
  }

  /** Whether a table may exist although this read has not given its definition. */
  private Predicate<TableId> unread(Map<TableId, Read> read) {
    return table ->
        read.containsKey(table)
            ? read.get(table).found().obstacle() != null
            : tables.mayExist(table);
  }

  /** Ends the cache's read with what the selection leaves. Returns the tables to announce. */
  private static Set<TableId> store(
      SchemaCache tables, Set<TableId> wanted, Map<TableId, Read> read, Selection selection) {
    Map<TableId, SchemaCache.Entry> entries = new HashMap<>();
    Map<TableId, String> obstacles = new HashMap<>();
    read.forEach(
        (table, whole) -> {
          ReplicableTables.Found found = whole.found().selected(selection);
          if (found.obstacle() != null) {
            obstacles.put(table, found.obstacle());
          }
          if (found.definition() != null) {
            entries.put(
                table,
                SchemaCache.Entry.of(
                    new Message.Schemas.Table(
                        found.definition(),
                        whole.estimatedRows(),
                        found.autoIncrement(),
                        null,
                        selection.remark(table))));
          }
        });
    return tables.endReading(wanted, entries, obstacles);
  }

  private void emit(StreamLock.Held held, Set<TableId> current, Map<String, String> databases)
      throws InterruptedException {
    SchemaCache.Listing all = tables.takeCatalog(System.nanoTime() / 1_000_000);
    if (all != null) {
      // The offset gets the Kafka offsets of the answers that have been acknowledged by now.
      // A later run would otherwise assume that those answers end at its own start.
      emitter.control(
          held,
          schemas(run.config(), run.scope(), tables, lineages, all.current(), true, null)
              .withPending(all.pending())
              .withDatabases(databases),
          run.deduplicator().addSummaryTo(emitter.offset().cursor()),
          run.deduplicator().catalog());
    } else if (tables.announced() && (owesDatabases || !current.isEmpty())) {
      if (!owesDatabases) {
        databases
            .keySet()
            .retainAll(current.stream().map(TableId::database).collect(Collectors.toSet()));
      }
      emitter.control(
          held,
          schemas(run.config(), run.scope(), tables, lineages, current, false, null)
              .withDatabases(databases));
    }
    owesDatabases = false;
  }

  private static Map<String, String> databases(Catalog catalog, TableFilter scope)
      throws SQLException {
    Map<String, String> collations = catalog.databaseCollations();
    collations.keySet().removeIf(database -> !scope.databases().includes(database));
    return collations;
  }

  private static Message.Schemas schemas(
      SourceConfig config,
      TableFilter scope,
      SchemaCache tables,
      Lineages lineages,
      Set<TableId> names,
      boolean complete,
      @Nullable Long earlyAt) {
    return new Message.Schemas(
        tables.replicable(names).stream()
            .map(table -> table.withLineage(lineages.of(table.definition().id())))
            .toList(),
        complete,
        scope,
        config.checksumIntervalMillis() > 0,
        tables.setAside(names),
        config.copiesOnRequest(),
        earlyAt,
        List.of(),
        Map.of());
  }

  /**
   * The current definitions, for a stream that begins in the past. A sink that adopts needs them to
   * apply the backlog, since the first ordinary schema record comes only after it.
   */
  public static Message.Schemas early(
      Connection connection, SourceConfig config, TableFilter scope, Selection selection)
      throws SQLException {
    Catalog catalog = new Catalog(connection);
    List<TableId> captured = ReplicableTables.captured(catalog, scope);
    Lineages lineages = new Lineages();
    lineages.read(connection, Set.copyOf(captured));
    Map<TableId, Exception> failed = new TreeMap<>();
    Map<TableId, Read> read = read(catalog, captured, failed);
    failed.forEach(SchemaReader::refuse);
    // Today's AUTO_INCREMENT counter is ahead of the backlog, so it is left out.
    read.replaceAll((table, each) -> new Read(each.found().withoutCounter(), each.estimatedRows()));
    SchemaCache tables = new SchemaCache();
    Set<TableId> names = store(tables, read.keySet(), read, selection);
    return schemas(config, scope, tables, lineages, names, true, System.currentTimeMillis())
        .withDatabases(databases(catalog, scope));
  }
}
