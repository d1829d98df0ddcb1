package dev.lockstep.sink.memory;

import dev.lockstep.common.ddl.Statement.TableDdl;
import dev.lockstep.common.schema.ConstraintNames;
import dev.lockstep.common.stream.Message;
import dev.lockstep.common.table.DatabaseRename;
import dev.lockstep.common.table.NameCase;
import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.value.ColumnDefinition;
import dev.lockstep.common.value.Row;
import dev.lockstep.sink.destination.TargetSchema;
import dev.lockstep.sink.destination.TargetSchema.DdlFailed;
import java.math.BigInteger;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Future;
import java.util.function.BooleanSupplier;

/** DDL on a {@link MemoryServer}. It takes every ALTER to add a column named {@code extra}. */
final class MemorySchema implements TargetSchema, TargetSchema.DdlSession {
  private final MemoryServer server;
  private final BooleanSupplier hasUncommittedRows;

  MemorySchema(MemoryServer server, BooleanSupplier hasUncommittedRows) {
    this.server = server;
    this.hasUncommittedRows = hasUncommittedRows;
  }

  @Override
  public String serverUuid() {
    return "target";
  }

  @Override
  public NameCase nameCase() {
    return NameCase.KEPT;
  }

  @Override
  public TableDefinition definition(TableId table) {
    return server.definition(table);
  }

  @Override
  public List<String> triggers(TableId table) {
    return server.withTriggers.contains(table) ? List.of("stamp") : List.of();
  }

  @Override
  public List<TableId> tablesWithTriggers() {
    return List.copyOf(server.withTriggers);
  }

  @Override
  public List<Event> events() {
    return List.of();
  }

  @Override
  public boolean hasRows(TableId table) {
    return !server.rows(table).isEmpty();
  }

  @Override
  public boolean hasNullOrZero(TableId table, String column) {
    throw new UnsupportedOperationException();
  }

  @Override
  public List<TableId> children(TableId table) {
    return List.of();
  }

  @Override
  public void alter(TableDefinition table, List<String> clauses) {
    throw new UnsupportedOperationException();
  }

  @Override
  public List<ConstraintNames.Held> constraints(String database) {
    return List.of();
  }

  @Override
  public BigInteger autoIncrement(TableDefinition table) {
    return null;
  }

  @Override
  public void requireGrants(Collection<TableId> tables) {}

  @Override
  public void requireKeyring(TableId table) {}

  @Override
  public void create(TableDefinition table, BigInteger autoIncrement) {
    run("create " + table.id().name(), () -> server.create(table));
  }

  @Override
  public void tryCreating(TableDefinition table, Set<TableId> changing) {}

  @Override
  public void dropIfExists(TableId table) {
    run(
        "drop " + table.name(),
        () -> {
          server.definitions.remove(table);
          server.rows.remove(table);
        });
  }

  @Override
  public void encrypt(TableDefinition table) {
    throw new UnsupportedOperationException();
  }

  @Override
  public boolean setAutoIncrement(TableDefinition table, BigInteger next) {
    throw new UnsupportedOperationException();
  }

  @Override
  public void addMissingIndexes(TableDefinition wanted) {
    throw new UnsupportedOperationException();
  }

  @Override
  public boolean openIndexConnection() {
    return false;
  }

  @Override
  public Future<?> beginMissingIndexes(TableDefinition wanted) {
    throw new UnsupportedOperationException();
  }

  @Override
  public String fingerprint(TableDdl ddl, DatabaseRename rename) {
    return server.renames + " " + ddl.tables().stream().map(server::definition).toList();
  }

  @Override
  public DdlSession openDdlSession() {
    return this;
  }

  @Override
  public boolean replay(Message.Ddl message, TableDdl ddl, DatabaseRename rename) throws DdlFailed {
    TableId table = ddl.tables().get(0);
    if (ddl.kind() == TableDdl.Kind.ALTER && columnsOf(table).contains("extra")) {
      throw new DdlFailed(DdlFailed.Obstacle.OTHER, "Duplicate column name");
    }
    run(
        "replay " + ddl.kind(),
        () -> {
          switch (ddl.kind()) {
            case CREATE -> server.create(Tables.table(table.name()));
            case ALTER -> addColumn(table);
            case TRUNCATE -> server.rows(table).clear();
            case RENAME -> ddl.renames().forEach(this::rename);
            case DROP -> throw new IllegalArgumentException("A DROP is never replayed");
          }
        });
    return true;
  }

  @Override
  public void close() {}

  private void addColumn(TableId table) {
    server.definitions.put(table, Tables.table(table, List.of("id", "v", "extra")));
    server.rows(table).replaceAll((key, row) -> new Row(key, row.get(1), 0L));
  }

  private void rename(TableDdl.Rename step) {
    server.definitions.put(step.to(), Tables.table(step.to(), columnsOf(step.from())));
    server.definitions.remove(step.from());
    server.rows.put(step.to(), server.rows.remove(step.from()));
    server.renames++;
  }

  private List<String> columnsOf(TableId table) {
    return server.definition(table).columns().stream().map(ColumnDefinition::name).toList();
  }

  private void run(String event, Runnable effect) {
    if (hasUncommittedRows.getAsBoolean()) {
      throw new AssertionError("DDL commits rows without their checkpoint");
    }
    server.perform(event, effect);
  }
}
