package dev.lockstep.sink.memory;

import dev.lockstep.common.sequence.Checkpoint;
import dev.lockstep.common.state.Force;
import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.value.Row;
import dev.lockstep.common.wire.Json;
import dev.lockstep.sink.destination.DestinationException;
import dev.lockstep.sink.tables.StoredTable;
import dev.lockstep.sink.tables.TargetTables;
import java.io.IOException;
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

  final Map<TableId, TableDefinition> definitions = new HashMap<>();
  final Map<TableId, Map<Long, Row>> rows = new HashMap<>();
  final Map<TableId, String> tableDetails = new TreeMap<>();
  String checkpoint = Json.write(Checkpoint.NONE);
  long checkpointOffset = -1;
  long epoch;

  /** The rows that were saved before they gave way. */
  public final List<Row> displaced = new ArrayList<>();

  /** How many rows may be saved. */
  public long maxDisplaced = Long.MAX_VALUE;

  public boolean hasFreeConnections = true;
  public final List<TableId> withTriggers = new ArrayList<>();
  Force force = Force.ARMED;
  long skipTo = -1;
  int renames;
  private int faultsIn = -1;
  private Consumer<String> observer = event -> {};

  public void create(TableDefinition table) {
    definitions.put(table.id(), table);
    rows.put(table.id(), new TreeMap<>());
  }

  public TableDefinition definition(TableId table) {
    return definitions.get(table);
  }

  /** The committed rows by key, which a test may change behind the sink's back. */
  public Map<Long, Row> rows(TableId table) {
    return rows.get(table);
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
