package dev.lockstep.source.view;

import dev.lockstep.common.Refusal;
import dev.lockstep.common.mysql.Failures;
import dev.lockstep.common.position.Position;
import dev.lockstep.common.schema.Catalog;
import dev.lockstep.common.stream.Message;
import dev.lockstep.common.table.Cascades;
import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.common.table.TableFilter;
import dev.lockstep.common.table.TableId;
import dev.lockstep.source.emit.Stage;
import dev.lockstep.source.emit.Turnstile;
import java.io.IOException;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Reads the definitions that are in doubt, and writes them as schema records. */
public final class SchemaViewer {
  private final Stage stage;
  private final KnownTables tables;
  private final ViewSession session;
  private final TableFilter scope;
  private final boolean checksums;
  private boolean listed;

  public SchemaViewer(Stage stage, ViewSession session, TableFilter scope, boolean checksums) {
    this.stage = stage;
    this.tables = stage.tables();
    this.session = session;
    this.scope = scope;
    this.checksums = checksums;
  }

  public void run() throws IOException, InterruptedException {
    while (true) {
      tables.awaitWork();
      session.attempt(this::view);
    }
  }

  private void view() throws SQLException, IOException, InterruptedException {
    Set<TableId> wanted;
    Position since;
    try (Turnstile.Turn turn = stage.turnstile().turnAt(session.server().end())) {
      wanted = tables.beginReading();
      since = turn.position();
    }
    session.awaitVisible(since);
    Catalog catalog = new Catalog(session.connection());
    if (!listed) {
      tables.doubt(catalog.tables(scope.databases()).stream().filter(scope::matches).toList());
      listed = true;
      return;
    }
    Map<TableId, KnownTables.Known> found = new HashMap<>();
    Map<TableId, Exception> failed = new HashMap<>();
    for (TableId table : wanted) {
      try {
        TableDefinition definition = catalog.definition(table);
        if (definition != null) {
          requireReplicable(definition);
          found.put(table, KnownTables.Known.of(definition, catalog.estimatedRows(table)));
        }
      } catch (SQLException | RuntimeException e) {
        if (e instanceof SQLException sql && Failures.isPassing(sql)) {
          throw sql;
        }
        failed.put(table, e);
      }
    }
    try (Turnstile.Turn turn = stage.turnstile().turnAt(session.server().end())) {
      for (Map.Entry<TableId, Exception> failure : failed.entrySet()) {
        // DDL that ran meanwhile explains any failure.
        if (tables.doubtedAgain(failure.getKey())) {
          continue;
        } else if (failure.getValue() instanceof SQLException sql) {
          throw sql;
        }
        throw (RuntimeException) failure.getValue();
      }
      emit(tables.endReading(wanted, found));
    }
  }

  private void emit(List<Message.Schemas.Table> settled) throws InterruptedException {
    List<Message.Schemas.Table> all = tables.takeCatalog();
    if (all != null) {
      stage
          .emitter()
          .view(new Message.Schemas(all, true, scope, checksums), null, stage.answers().catalog());
    } else if (tables.announced() && !settled.isEmpty()) {
      stage.emitter().view(new Message.Schemas(settled, false, scope, checksums), null, null);
    }
  }

  private void requireReplicable(TableDefinition table) {
    if (!table.engine().equalsIgnoreCase("InnoDB")) {
      throw new Refusal(
          "Table %s uses the %s engine, which has no snapshots or transactions to replicate it by. Add it to table.exclude.list, or run this on the source, then restart the task:\nALTER TABLE %s ENGINE=InnoDB;"
              .formatted(table.id(), table.engine(), table.id()));
    }
    Cascades.requireParents(table, scope::matches);
  }
}
