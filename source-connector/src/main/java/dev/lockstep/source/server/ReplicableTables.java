package dev.lockstep.source.server;

import com.mysql.cj.exceptions.MysqlErrorNumbers;
import dev.lockstep.common.TableRefusal;
import dev.lockstep.common.catalog.Catalog;
import dev.lockstep.common.config.Settings;
import dev.lockstep.common.mysql.Failures;
import dev.lockstep.common.mysql.Problem;
import dev.lockstep.common.mysql.Queries;
import dev.lockstep.common.mysql.Slices;
import dev.lockstep.common.schema.Cascades;
import dev.lockstep.common.shape.Selection;
import dev.lockstep.common.table.Layout;
import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.common.table.TableFilter;
import dev.lockstep.common.table.TableId;
import java.math.BigInteger;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Reads the definitions of captured tables, and says why one cannot be replicated. */
public final class ReplicableTables {
  private static final Duration SURVEY_TIME = Duration.ofSeconds(5);

  /**
   * A MERGE table's parts differ or are missing, a table is crashed, or its engine is not
   * installed.
   */
  private static final Set<Integer> BROKEN =
      Set.of(144, 145, 1016, 1017, 1033, 1168, 1194, 1195, 1286, 1712, 1812, 1877, 1932);

  /**
   * What a read has found.
   *
   * @param definition null if there is no such table, or if it cannot be read
   * @param obstacle why the table cannot be replicated; null if it can
   * @param autoIncrement the next id that the table would issue, if it issues any
   */
  public record Found(
      @Nullable TableDefinition definition,
      @Nullable String obstacle,
      @Nullable BigInteger autoIncrement) {
    private static Found unreadable(String obstacle) {
      return new Found(null, obstacle, null);
    }

    public Found withoutCounter() {
      return new Found(definition, obstacle, null);
    }

    /** The table as the stream has it, without what the selection withholds. */
    public Found selected(Selection selection) {
      if (definition == null) {
        return this;
      }
      try {
        TableDefinition projected = selection.project(definition);
        // This refuses a column of an unknown type.
        Layout.of(projected);
        return new Found(
            projected, Cascades.parentOutOfScope(projected, selection::takes), autoIncrement);
      } catch (TableRefusal e) {
        return Found.unreadable(e.reason());
      }
    }
  }

  private ReplicableTables() {}

  public static List<TableId> captured(Catalog catalog, TableFilter scope) throws SQLException {
    return catalog.tables(catalog.databases(scope.databases())).stream()
        .filter(scope::matches)
        .toList();
  }

  /** The table with all of its columns. */
  public static Found read(Catalog catalog, TableId table) throws SQLException {
    try {
      Catalog.Described described = catalog.describe(table);
      if (described == null) {
        return new Found(null, null, null);
      }
      String engine = described.definition().engine();
      return engine.equalsIgnoreCase("InnoDB")
          ? new Found(described.definition(), null, described.autoIncrement())
          : Found.unreadable(otherEngine(table, engine).message());
    } catch (TableRefusal e) {
      return Found.unreadable(e.reason());
    } catch (SQLException e) {
      if (!BROKEN.contains(e.getErrorCode())) {
        throw e;
      }
      return Found.unreadable(
          "The source cannot open table %s (%s). Repair it or drop it, or add it to table.exclude.list."
              .formatted(table, Failures.describe(e)));
    }
  }

  /**
   * All tables with other engines, and those with other obstacles that a few seconds suffice to
   * find.
   */
  public static Map<TableId, Problem> obstacles(
      Connection connection, TableFilter scope, Selection selection) throws SQLException {
    Catalog catalog = new Catalog(connection);
    Map<TableId, Problem> obstacles = new TreeMap<>();
    Map<TableId, String> engines = catalog.otherEngines(catalog.databases(scope.databases()));
    List<TableId> innoDb = new ArrayList<>();
    for (TableId table : captured(catalog, scope)) {
      String engine = engines.get(table);
      if (engine == null) {
        innoDb.add(table);
      } else {
        obstacles.put(table, otherEngine(table, engine));
      }
    }
    Instant deadline = Instant.now().plus(SURVEY_TIME);
    Queries.execute(connection, "SET SESSION lock_wait_timeout = 1");
    for (List<TableId> some : Slices.of(innoDb, Catalog.READ_AHEAD)) {
      if (Instant.now().isBefore(deadline)) {
        catalog.readAhead(some);
      }
      for (TableId table : some) {
        String obstacle =
            Instant.now().isBefore(deadline)
                ? obstacleUnlessLocked(catalog, table, selection)
                : null;
        if (obstacle != null) {
          obstacles.put(table, new Problem(Settings.TABLE_EXCLUDE, obstacle));
        }
      }
    }
    return obstacles;
  }

  private static @Nullable String obstacleUnlessLocked(
      Catalog catalog, TableId table, Selection selection) throws SQLException {
    try {
      return read(catalog, table).selected(selection).obstacle();
    } catch (SQLException e) {
      if (e.getErrorCode() != MysqlErrorNumbers.ER_LOCK_WAIT_TIMEOUT) {
        throw e;
      }
      return null;
    }
  }

  private static Problem otherEngine(TableId table, String engine) {
    return new Problem(
        Settings.TABLE_EXCLUDE,
        "Table %s uses the %s engine, which has no snapshots or transactions to replicate it by. Add it to table.exclude.list, or run this on the source:"
            .formatted(table, engine),
        "ALTER TABLE %s ENGINE=InnoDB;".formatted(table));
  }
}
