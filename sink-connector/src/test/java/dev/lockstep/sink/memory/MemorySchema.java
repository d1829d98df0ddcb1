package dev.lockstep.sink.memory;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.lockstep.common.ddl.Statement.TableDdl;
import dev.lockstep.common.schema.ConstraintNames;
import dev.lockstep.common.stream.Message;
import dev.lockstep.common.table.NameCase;
import dev.lockstep.common.table.RenameRules;
import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.common.table.TableId;
import dev.lockstep.sink.destination.TargetSchema;
import dev.lockstep.sink.destination.TargetSchema.DdlFailed;
import dev.lockstep.sink.state.Committer;
import java.math.BigInteger;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Future;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;

/** DDL on a {@link MemoryServer}. */
final class MemorySchema implements TargetSchema {
  private final MemoryServer server;
  private final BooleanSupplier hasUncommittedRows;
  private final Runnable requireNotFenced;

  MemorySchema(MemoryServer server, BooleanSupplier hasUncommittedRows, Runnable requireNotFenced) {
    this.requireNotFenced = requireNotFenced;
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
  public Map<String, String> databaseCollations() {
    return Map.copyOf(server.databases);
  }

  @Override
  public void defineDatabase(String database, String collation) {
    server.databases.put(database, collation);
  }

  @Override
  public List<TableId> tables(String database) {
    return server.committed().byName.keySet().stream()
        .filter(table -> table.database().equals(database))
        .toList();
  }

  @Override
  public List<String> keyRules() {
    return List.of();
  }

  @Override
  public TableDefinition definition(TableId table) {
    server.inspected.add(table);
    return server.definition(table);
  }

  @Override
  public List<String> triggers(TableId table) {
    server.inspected.add(table);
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
    return server.committed().get(table).rows().stream()
        .anyMatch(row -> row.get(column) == null || row.get(column).equals(0L));
  }

  @Override
  public List<TableId> children(TableId table) {
    return server.committed().children(table).stream().map(child -> child.id).toList();
  }

  @Override
  public void alter(TableDefinition table, List<String> clauses) throws DdlFailed {
    String sql = "ALTER TABLE " + table.id() + " " + String.join(", ", clauses);
    run(
        "alter " + table.id().name(),
        tables -> new MemorySql(tables, sql, table.id().database()).run());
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
  public void create(TableDefinition table, BigInteger autoIncrement) throws DdlFailed {
    run(
        "create " + table.id().name(),
        tables -> new MemorySql(tables, table.create(), table.id().database()).run());
  }

  /** Creates them in reverse, since their order is not defined. */
  @Override
  public Set<TableId> createSideBySide(List<NewTable> tables, Committer fence)
      throws InterruptedException {
    Set<TableId> created = new HashSet<>();
    if (tables.size() > 2 && server.hasFreeConnections) {
      fence.commit();
      for (int i = tables.size() - 1; i >= 0; i--) {
        try {
          create(tables.get(i).definition(), null);
          created.add(tables.get(i).definition().id());
        } catch (DdlFailed rejected) {
          // The table's own step meets the error again.
        }
      }
    }
    return created;
  }

  @Override
  public void tryCreating(TableDefinition table, Set<TableId> changing) {}

  @Override
  public void dropIfExists(TableId table) {
    try {
      run("drop " + table.name(), tables -> tables.byName.remove(table));
    } catch (DdlFailed e) {
      throw new AssertionError(e);
    }
  }

  @Override
  public void encrypt(TableDefinition table) {
    throw new UnsupportedOperationException();
  }

  @Override
  public boolean setAutoIncrement(TableDefinition table, BigInteger next) {
    return true;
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
  public String fingerprint(TableDdl ddl, RenameRules rename) {
    return server.renames
        + " "
        + ddl.tables().stream().map(rename::apply).map(server::definition).toList().hashCode();
  }

  @Override
  public boolean replay(Message.Ddl message, TableDdl ddl, RenameRules rename, Committer fence)
      throws DdlFailed, InterruptedException {
    fence.commit();
    String sql = new String(message.statement().text(), UTF_8);
    run(
        "replay " + ddl.kind(),
        tables -> {
          new MemorySql(tables, sql, message.statement().database(), rename::apply).run();
          server.renames += ddl.kind() == TableDdl.Kind.RENAME ? 1 : 0;
        });
    return true;
  }

  private void run(String event, Consumer<MemoryTables> effect) throws DdlFailed {
    if (hasUncommittedRows.getAsBoolean()) {
      throw new AssertionError("DDL commits rows without their checkpoint");
    }
    requireNotFenced.run();
    try {
      server.perform(event, () -> server.change(effect));
    } catch (SqlError e) {
      throw e.asDdlFailed();
    }
  }
}
