package dev.lockstep.sink.mysql;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.mysql.cj.exceptions.MysqlErrorNumbers;
import dev.lockstep.common.catalog.Catalog;
import dev.lockstep.common.config.Preflight;
import dev.lockstep.common.ddl.Statement.TableDdl;
import dev.lockstep.common.mysql.BinlogStatus;
import dev.lockstep.common.mysql.Failures;
import dev.lockstep.common.mysql.Queries;
import dev.lockstep.common.rows.TableSql;
import dev.lockstep.common.stream.Message;
import dev.lockstep.common.table.DatabaseRename;
import dev.lockstep.common.table.KeyRange;
import dev.lockstep.common.table.NameCase;
import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.common.table.TableId;
import dev.lockstep.sink.destination.DestinationException;
import dev.lockstep.sink.destination.TargetSchema;
import dev.lockstep.sink.diff.Definitions;
import dev.lockstep.sink.mysql.ddl.DdlReplay;
import dev.lockstep.sink.mysql.ddl.Encryption;
import dev.lockstep.sink.mysql.ddl.ReplayMarker;
import dev.lockstep.sink.mysql.ddl.TableDdlStatements;
import java.math.BigInteger;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Collection;
import java.util.List;
import java.util.UUID;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** A MySQL server's table definitions, read and changed on the attempt's main connection. */
final class MySqlSchema implements TargetSchema {
  private final TargetConnections connections;
  private final Connection connection;
  private final BooleanSupplier hasUncommittedRows;
  private final Catalog catalog;
  private final Encryption encryption;
  private final ReplayMarker marker;

  MySqlSchema(
      TargetConnections connections, boolean allowUnencrypted, BooleanSupplier hasUncommittedRows)
      throws SQLException {
    this.connections = connections;
    this.connection = connections.connection();
    this.hasUncommittedRows = hasUncommittedRows;
    this.catalog = new Catalog(connection);
    this.encryption = new Encryption(connection, allowUnencrypted);
    this.marker = new ReplayMarker(connections.sink());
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
  public @Nullable TableDefinition definition(TableId table) {
    try {
      return catalog.definition(table);
    } catch (SQLException e) {
      throw new DestinationException(e);
    }
  }

  @Override
  public List<String> triggers(TableId table) {
    return Jdbc.get(() -> catalog.triggers(table));
  }

  @Override
  public boolean hasRows(TableId table) {
    return Jdbc.get(() -> catalog.hasRows(table));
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
  public void create(TableDefinition table, @Nullable BigInteger autoIncrement) {
    runDdl(() -> encryption.create(table, autoIncrement));
  }

  @Override
  public void dropIfExists(TableId table) {
    runDdl(() -> Queries.execute(connection, "DROP TABLE IF EXISTS " + table));
  }

  @Override
  public void encrypt(TableDefinition table) {
    runDdl(() -> encryption.encrypt(table));
  }

  @Override
  public boolean setAutoIncrement(TableDefinition table, BigInteger next) {
    requireNoUncommittedRows();
    try {
      TableDdlStatements.setAutoIncrement(connection, table, next);
      return true;
    } catch (SQLException e) {
      if (e.getErrorCode() != MysqlErrorNumbers.ER_LOCK_WAIT_TIMEOUT) {
        throw new DestinationException(e);
      }
      return false;
    }
  }

  @Override
  public void addMissingIndexes(TableDefinition wanted) {
    runDdl(() -> TableDdlStatements.addMissingIndexes(connection, wanted));
  }

  @Override
  public String fingerprint(TableDdl ddl, DatabaseRename rename) {
    StringBuilder seen = new StringBuilder();
    if (ddl.kind() == TableDdl.Kind.RENAME) {
      runDdl(() -> seen.append(marker.side(connection)));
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
                seen.append(new TableSql(definition).digest(connection, KeyRange.ALL, List.of())));
      }
    }
    return UUID.nameUUIDFromBytes(seen.toString().getBytes(UTF_8)).toString();
  }

  @Override
  public DdlSession openDdlSession() {
    Connection session = Jdbc.get(connections::openForDdl);
    return new DdlSession() {
      @Override
      public boolean replay(Message.Ddl message, TableDdl ddl, DatabaseRename rename)
          throws DdlFailed {
        return replayOn(session, message, ddl, rename);
      }

      @Override
      public void close() {
        Jdbc.run(session::close);
      }
    };
  }

  private boolean replayOn(
      Connection session, Message.Ddl message, TableDdl ddl, DatabaseRename rename)
      throws DdlFailed {
    try {
      if (ddl.kind() == TableDdl.Kind.RENAME) {
        marker.renameWith(session, ddl.renames(), rename);
      } else {
        DdlReplay.run(session, message.statement(), ddl, rename, message.databaseCollation());
      }
      return true;
    } catch (SQLException e) {
      if (Failures.isTransient(e)) {
        throw new DestinationException(e);
      } else if (encryption.isWaived(rename.apply(ddl.tables().get(0)), e)) {
        return false;
      }
      throw new DdlFailed(Failures.describe(e));
    }
  }

  private void runDdl(Jdbc.Command ddl) {
    requireNoUncommittedRows();
    Jdbc.run(ddl);
  }

  private void requireNoUncommittedRows() {
    if (hasUncommittedRows.getAsBoolean()) {
      throw new IllegalStateException("DDL would commit rows without their checkpoint");
    }
  }
}
