package dev.lockstep.sink.mysql;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.mysql.cj.exceptions.MysqlErrorNumbers;
import dev.lockstep.common.TableRefusal;
import dev.lockstep.common.catalog.Catalog;
import dev.lockstep.common.config.Preflight;
import dev.lockstep.common.ddl.Statement.TableDdl;
import dev.lockstep.common.mysql.BinlogStatus;
import dev.lockstep.common.mysql.Queries;
import dev.lockstep.common.rows.HashSql;
import dev.lockstep.common.rows.TableSql;
import dev.lockstep.common.schema.ConstraintNames;
import dev.lockstep.common.stream.Message;
import dev.lockstep.common.table.KeyRange;
import dev.lockstep.common.table.NameCase;
import dev.lockstep.common.table.Names;
import dev.lockstep.common.table.RenameRules;
import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.common.table.TableId;
import dev.lockstep.sink.destination.DestinationException;
import dev.lockstep.sink.destination.TargetSchema;
import dev.lockstep.sink.destination.TargetSchema.DdlFailed;
import dev.lockstep.sink.diff.Definitions;
import dev.lockstep.sink.mysql.ddl.DdlErrors;
import dev.lockstep.sink.mysql.ddl.DdlReplay;
import dev.lockstep.sink.mysql.ddl.Encryption;
import dev.lockstep.sink.mysql.ddl.ReplayMarker;
import dev.lockstep.sink.mysql.ddl.TableDdlStatements;
import dev.lockstep.sink.mysql.ddl.TrialTable;
import dev.lockstep.sink.mysql.write.TableErrors;
import dev.lockstep.sink.state.Committer;
import java.math.BigInteger;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** A MySQL server's table definitions, read and changed on the attempt's main connection. */
final class MySqlSchema implements TargetSchema {
  private record IndexBuild(TableId table, Future<?> ended) {}

  private final TargetConnections connections;
  private final Executor background;
  private @Nullable IndexBuild building;
  private @Nullable DdlReplay replay;
  private final SpareConnections spares;
  private final Connection connection;
  private final BooleanSupplier hasUncommittedRows;
  private final Catalog catalog;
  private final Encryption encryption;
  private final ReplayMarker marker;
  private final TableCreator creator;

  MySqlSchema(
      TargetConnections connections,
      SpareConnections spares,
      Executor background,
      boolean allowUnencrypted,
      BooleanSupplier hasUncommittedRows)
      throws SQLException {
    this.connections = connections;
    this.background = background;
    this.spares = spares;
    this.connection = connections.connection();
    this.hasUncommittedRows = hasUncommittedRows;
    this.catalog = new Catalog(connection);
    this.encryption = new Encryption(connection, allowUnencrypted);
    this.marker = new ReplayMarker(connections.sink());
    this.creator = new TableCreator(spares, background);
  }

  @Override
  public String serverUuid() {
    return Jdbc.get(() -> BinlogStatus.serverUuid(connection));
  }

  @Override
  public NameCase nameCase() {
    return Jdbc.get(catalog::nameCase);
  }

  @Override
  public Map<String, String> databaseCollations() {
    return Jdbc.get(catalog::databaseCollations);
  }

  @Override
  public void defineDatabase(String database, String collation) throws DdlFailed {
    requireNoUncommittedRows();
    prepareDdlOnAnyTable();
    try {
      TableDdlStatements.defineDatabase(connection, database, collation);
    } catch (SQLException e) {
      throw DdlErrors.of(e);
    }
  }

  @Override
  public List<TableId> tables(String database) {
    return Jdbc.get(() -> catalog.tables(List.of(database)));
  }

  @Override
  public List<String> keyRules() {
    return Jdbc.get(() -> TableDdlStatements.keyRules(connection));
  }

  @Override
  public @Nullable TableDefinition definition(TableId table) {
    try {
      TableDefinition definition = exactOrPrinted(table);
      if (isBuilding(table) && !hasUncommittedRows.getAsBoolean()) {
        // The read may hold a metadata lock. The build would wait for it, and digests and chunks
        // that this thread waits for would queue behind the build.
        connection.rollback();
      }
      return definition;
    } catch (SQLException e) {
      throw TableErrors.on(table, e);
    }
  }

  /**
   * If the target cannot show a definition exactly, the source cannot either, and its next schema
   * record sets the table aside. Until then the sink uses the definition as MySQL prints it.
   */
  private @Nullable TableDefinition exactOrPrinted(TableId table) throws SQLException {
    try {
      return catalog.definition(table);
    } catch (TableRefusal inexact) {
      return catalog.printedDefinition(table);
    }
  }

  @Override
  public List<String> triggers(TableId table) {
    return Jdbc.get(() -> catalog.triggers(table));
  }

  @Override
  public List<TableId> tablesWithTriggers() {
    NameCase names = nameCase();
    return Jdbc.get(
        () ->
            Queries.list(
                connection,
                "SELECT DISTINCT EVENT_OBJECT_SCHEMA, EVENT_OBJECT_TABLE FROM"
                    + " information_schema.TRIGGERS",
                row -> names.fold(new TableId(row.getString(1), row.getString(2)))));
  }

  @Override
  public List<Event> events() {
    return Jdbc.get(() -> TargetEvents.read(connection));
  }

  @Override
  public boolean hasRows(TableId table) {
    return Jdbc.on(table, () -> catalog.hasRows(table));
  }

  @Override
  public boolean hasNullOrZero(TableId table, String column) {
    String query =
        "SELECT 1 FROM %s WHERE IFNULL(ABS(%s), 0) < 1 LIMIT 1"
            .formatted(table, Names.quote(column));
    return Jdbc.on(table, () -> Queries.string(connection, query) != null);
  }

  @Override
  public List<TableId> children(TableId table) {
    return Jdbc.on(table, () -> catalog.children(table));
  }

  @Override
  public List<ConstraintNames.Held> constraints(String database) {
    return Jdbc.get(() -> catalog.constraints(database));
  }

  @Override
  public @Nullable BigInteger autoIncrement(TableDefinition table) {
    try {
      return catalog.autoIncrement(table);
    } catch (SQLException e) {
      throw new DestinationException(e);
    }
  }

  @Override
  public void requireGrants(Collection<TableId> tables) {
    Jdbc.run(() -> Preflight.require(TargetChecks.grants(connection, tables)));
  }

  @Override
  public void requireKeyring(TableId table) {
    Jdbc.run(() -> encryption.requireKeyring(table));
  }

  @Override
  public void create(TableDefinition table, @Nullable BigInteger autoIncrement) throws DdlFailed {
    tryDdl(table.id(), () -> encryption.create(table, autoIncrement));
  }

  @Override
  public Set<TableId> createSideBySide(List<NewTable> tables, Committer fence)
      throws InterruptedException {
    requireNoUncommittedRows();
    return creator.create(tables, fence);
  }

  @Override
  public void tryCreating(TableDefinition table, Set<TableId> changing) throws DdlFailed {
    TrialTable trial = new TrialTable(connections.sink());
    tryDdl(table.id(), () -> trial.run(connection, encryption, table, changing));
  }

  @Override
  public void alter(TableDefinition table, List<String> clauses) throws DdlFailed {
    tryDdl(
        table.id(), () -> TableDdlStatements.alter(connection, table, String.join(", ", clauses)));
  }

  @Override
  public void dropIfExists(TableId table) {
    runDdl(table, () -> Queries.execute(connection, "DROP TABLE IF EXISTS " + table));
  }

  @Override
  public void encrypt(TableDefinition table) {
    runDdl(table.id(), () -> encryption.encrypt(table));
  }

  @Override
  public boolean setAutoIncrement(TableDefinition table, BigInteger next) {
    requireNoUncommittedRows();
    if (isBuilding(table.id())) {
      return false;
    }
    try {
      TableDdlStatements.setAutoIncrement(connection, table, next);
      return true;
    } catch (SQLException e) {
      if (e.getErrorCode() != MysqlErrorNumbers.ER_LOCK_WAIT_TIMEOUT) {
        throw TableErrors.on(table.id(), e);
      }
      return false;
    }
  }

  @Override
  public void addMissingIndexes(TableDefinition wanted) {
    runDdl(wanted.id(), () -> TableDdlStatements.addMissingIndexes(connection, wanted));
  }

  @Override
  public boolean openIndexConnection() {
    return Jdbc.get(() -> spares.forIndexes() != null);
  }

  @Override
  public Future<?> beginMissingIndexes(TableDefinition wanted) {
    SpareConnections.Spare spare = Jdbc.get(() -> SpareConnections.required(spares.forIndexes()));
    Future<?> ended =
        spare.submit(
            () ->
                Jdbc.get(
                    () ->
                        connections.watched(
                            () -> {
                              TableDdlStatements.addMissingIndexes(spare.connection, wanted);
                              return true;
                            })),
            background);
    building = new IndexBuild(wanted.id(), ended);
    return ended;
  }

  private boolean isBuilding(TableId table) {
    return building != null && building.table().equals(table) && !building.ended().isDone();
  }

  private void prepareDdlOnAnyTable() {
    if (building != null) {
      prepareDdlOn(building.table());
    }
  }

  private void prepareDdlOn(TableId table) {
    requireNoUncommittedRows();
    if (!isBuilding(table)) {
      return;
    }
    // An earlier read on this connection may hold the metadata lock that the build waits for.
    Jdbc.run(connection::rollback);
    try {
      requireNonNull(building).ended().get();
    } catch (ExecutionException e) {
      // addMissingIndexes meets the same error again, and reports it.
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new DestinationException(e);
    }
  }

  @Override
  public String fingerprint(TableDdl ddl, RenameRules rename) {
    StringBuilder seen = new StringBuilder();
    if (ddl.kind() == TableDdl.Kind.RENAME) {
      runDdl(rename.apply(ddl.tables().get(0)), () -> seen.append(marker.side(connection)));
    }
    for (TableId table : ddl.tables()) {
      TableDefinition definition = definition(rename.apply(table));
      // Fingerprints are stored, and those of format 1 were taken without the encryption.
      seen.append(
              definition == null ? "absent" : Definitions.withoutEncryption(definition).create())
          .append('\n');
      if (definition != null && table.equals(ddl.exchangedWith())) {
        Jdbc.run(
            () ->
                seen.append(
                    new HashSql(new TableSql(definition))
                        .digest(connection, KeyRange.ALL, List.of())));
      }
    }
    return UUID.nameUUIDFromBytes(seen.toString().getBytes(UTF_8)).toString();
  }

  @Override
  public boolean replay(Message.Ddl message, TableDdl ddl, RenameRules rename, Committer fence)
      throws DdlFailed, InterruptedException {
    prepareDdlOnAnyTable();
    Connection session = Jdbc.get(spares::forDdl);
    try {
      fence.commit();
      if (ddl.kind() == TableDdl.Kind.RENAME) {
        marker.renameWith(session, ddl.renames(), rename);
      } else {
        replayIn(session).run(message.statement(), ddl, rename, message.databaseCollation());
      }
      return true;
    } catch (SQLException e) {
      if (encryption.isWaived(rename.apply(ddl.tables().get(0)), e)) {
        return false;
      }
      throw DdlErrors.of(e);
    }
  }

  private DdlReplay replayIn(Connection session) throws SQLException {
    if (replay == null || !replay.uses(session)) {
      replay = new DdlReplay(session);
    }
    return replay;
  }

  /** Runs DDL whose failure concerns only its table. */
  private void tryDdl(TableId table, Jdbc.Command ddl) throws DdlFailed {
    prepareDdlOn(table);
    try {
      ddl.run();
    } catch (SQLException e) {
      throw DdlErrors.of(e);
    }
  }

  /** Runs DDL whose failure stops the task. */
  private void runDdl(TableId table, Jdbc.Command ddl) {
    prepareDdlOn(table);
    try {
      ddl.run();
    } catch (SQLException e) {
      throw TableErrors.on(table, e);
    }
  }

  private void requireNoUncommittedRows() {
    if (hasUncommittedRows.getAsBoolean()) {
      throw new IllegalStateException("DDL would commit rows without their checkpoint");
    }
  }
}
