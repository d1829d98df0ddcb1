package dev.lockstep.sink.memory;

import dev.lockstep.common.sequence.Checkpoint;
import dev.lockstep.common.state.Force;
import dev.lockstep.common.state.TableState;
import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.value.Row;
import dev.lockstep.common.wire.Json;
import dev.lockstep.sink.destination.DestinationException;
import dev.lockstep.sink.tables.StoredTable;
import dev.lockstep.sink.tables.TargetTables;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;

/** What a target has committed: its tables, and the sink's state as the JSON that is stored. */
public final class MemoryServer {
  /** Every commit and DDL statement, in order. */
  public final List<String> events = new ArrayList<>();

  /** The tables whose definitions or triggers the sink has asked for, once for each query. */
  public final List<TableId> inspected = new ArrayList<>();

  /** A chunk that a copy connection was given. */
  public record Copy(int connection, boolean intoEmpty) {}

  public final List<Copy> copies = new ArrayList<>();

  /** A row of {@code table_status}. */
  public record Status(TableId source, TableState state, String reason) {}

  public final Map<TableId, Status> tableStatus = new TreeMap<>();

  /** The rows that the sink has written or saved, in order. A test may clear it. */
  public final List<Map<String, Object>> binlog = new ArrayList<>();

  private MemoryTables committed = new MemoryTables();

  /** The tables as the current attempt's open transaction sees them; null if it has none. */
  MemoryTables open;

  final Map<TableId, String> tableDetails = new TreeMap<>();
  String checkpoint = Json.write(Checkpoint.NONE);
  long checkpointOffset = -1;
  long epoch;

  /** How many rows may be saved. */
  public long maxDisplaced = Long.MAX_VALUE;

  public boolean hasFreeConnections = true;
  public Duration roundTrip = Duration.ZERO;
  public final List<TableId> withTriggers = new ArrayList<>();
  public final Map<String, String> databases = new HashMap<>();
  Force force = Force.ARMED;
  long skipTo = -1;
  int renames;
  private int faultsIn = -1;
  private Consumer<String> observer = event -> {};

  public MemoryTables committed() {
    return committed;
  }

  /** Runs a statement as the target's owner would, behind the sink's back. */
  public void execute(String database, String sql) {
    change(tables -> new MemorySql(tables, sql, database).run());
  }

  public void create(TableDefinition table) {
    execute(table.id().database(), table.create());
  }

  public void insert(TableId table, Row row) {
    change(
        tables ->
            tables.get(table).insert(MemoryTable.named(row, definition(table).columnNames())));
  }

  /** Null if there is no such table. */
  public TableDefinition definition(TableId table) {
    return committed.find(table) == null ? null : committed.get(table).definition();
  }

  /** The committed rows, in the order of their ids. */
  public List<Row> rows(TableId table) {
    return committed.get(table).rows(definition(table).columnNames());
  }

  /** The rows of {@linkplain Tables#table(String) plain tables} that the sink has saved. */
  public List<Row> displaced() {
    return committed.displaced().stream()
        .map(row -> MemoryTable.values(row, Tables.COLUMNS))
        .toList();
  }

  /** All of the sink's state, as it is stored. */
  public String storedState() {
    return checkpoint + tableDetails.values();
  }

  /** Commits another connection's change, whole or not at all. The open transaction sees it too. */
  void change(Consumer<MemoryTables> change) {
    MemoryTables next = committed.copy();
    change.accept(next);
    committed = next;
    if (open != null) {
      change.accept(open);
    }
  }

  void commit(MemoryTables transaction) {
    committed = transaction;
    open = null;
  }

  public Checkpoint checkpoint() {
    return Json.read(checkpoint, Checkpoint.class);
  }

  public long checkpointOffset() {
    return checkpointOffset;
  }

  /** The tables as their state is stored. */
  public TargetTables tables() {
    TargetTables tables = new TargetTables();
    tableDetails.forEach((name, detail) -> tables.put(name, Json.read(detail, StoredTable.class)));
    return tables;
  }

  /** As an operator does who alters the stopped connector's offset. */
  public void skipTo(long offset) {
    skipTo = offset;
  }

  /** As a start with {@code force=false} does. */
  public void armForce() {
    force = Force.ARMED;
  }

  /** Is told of each event once it has taken effect. */
  public void observe(Consumer<String> afterEvent) {
    observer = afterEvent;
  }

  /**
   * Loses the connection once. Each event has two places for that: before it, and before its
   * answer.
   */
  public void loseConnectionAt(int place) {
    faultsIn = place;
  }

  public boolean faultIsPending() {
    return faultsIn >= 0;
  }

  void perform(String event, Runnable effect) {
    mayFail();
    effect.run();
    events.add(event);
    observer.accept(event);
    mayFail();
  }

  private void mayFail() {
    if (faultsIn >= 0 && faultsIn-- == 0) {
      throw new DestinationException(new IOException("The connection is lost"));
    }
  }
}
