package dev.lockstep.sink.mysql.write;

import static java.util.Objects.requireNonNull;

import dev.lockstep.common.catalog.Catalog;
import dev.lockstep.common.mysql.Failures;
import dev.lockstep.common.mysql.Queries;
import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.common.table.TableId;
import dev.lockstep.sink.diff.Definitions;
import dev.lockstep.sink.tables.TargetTable;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Map;
import java.util.WeakHashMap;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Encrypts {@code displaced_rows} before it takes rows of a table that is encrypted on the target.
 * A target without such a table needs no keyring.
 */
final class StoreEncryption {
  private static final Logger LOG = LoggerFactory.getLogger(StoreEncryption.class);

  private final Connection connection;
  private final Catalog catalog;
  private final TableId store;
  private final Map<TargetTable, TableDefinition> prepared = new WeakHashMap<>();
  private @Nullable String failure;

  StoreEncryption(Connection connection, Catalog catalog, TableId store) {
    this.catalog = catalog;
    this.connection = connection;
    this.store = store;
  }

  /** Looks at the target's table once for each of its definitions. */
  void prepareOnceFor(TargetTable table) throws SQLException {
    TableDefinition definition = requireNonNull(table.definition());
    if (!definition.equals(prepared.put(table, definition))) {
      TableDefinition actual = catalog.printedDefinition(table.target());
      if (actual != null) {
        prepareFor(actual);
      }
    }
  }

  /** The ALTER commits the open transaction. */
  void prepareFor(TableDefinition actual) throws SQLException {
    if (!wouldExpose(actual)) {
      return;
    }
    try {
      LOG.info("Encrypting {}, which may have to take rows of {}", store, actual.id());
      Queries.execute(connection, "ALTER TABLE " + store + " ENCRYPTION='Y'");
      failure = null;
    } catch (SQLException e) {
      if (Failures.isTransient(e)) {
        throw e;
      }
      failure = Failures.describe(e);
    }
  }

  /** Why the table's rows must not be saved now, and what to do; null if they may. */
  @Nullable String obstacleTo(TableDefinition actual) throws SQLException {
    return wouldExpose(actual)
        ? "they are encrypted, and that table is not%s. Run ALTER TABLE %s ENCRYPTION='Y' on the target, and restart the task"
            .formatted(failure == null ? "" : " (" + failure + ")", store)
        : null;
  }

  private boolean wouldExpose(TableDefinition actual) throws SQLException {
    return Definitions.isEncrypted(actual)
        && !Definitions.isEncrypted(requireNonNull(catalog.printedDefinition(store)));
  }
}
