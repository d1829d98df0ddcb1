package dev.lockstep.sink.schema;

import static java.util.Objects.requireNonNull;

import dev.lockstep.common.Refusal;
import dev.lockstep.common.catalog.Catalog;
import dev.lockstep.common.mysql.Queries;
import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.sink.diff.Definitions;
import dev.lockstep.sink.diff.SchemaDiff;
import dev.lockstep.sink.tables.TargetTable;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Builds the indexes that a table was created without. The table's flag is stored before it is
 * created and cleared after the build, and what is missing is read from the target, so a crash at
 * any point is made good.
 */
public final class DeferredIndexes {
  private static final Logger LOG = LoggerFactory.getLogger(DeferredIndexes.class);

  private DeferredIndexes() {}

  /** What the target's table must at least have now, for the source's definition. */
  static TableDefinition expected(@Nullable TargetTable replica, TableDefinition wanted) {
    return replica != null && replica.unindexed()
        ? Definitions.withoutPlainIndexes(wanted)
        : wanted;
  }

  /** Like all DDL this commits, so nothing may be written and uncommitted. */
  public static void build(Connection connection, TargetTable replica) throws SQLException {
    if (replica.unindexed() && replica.following()) {
      addMissing(connection, requireNonNull(replica.definition()));
      replica.unindexed(false);
    }
  }

  /** The long part of {@link #build}, which any thread may do beforehand. */
  public static void addMissing(Connection connection, TableDefinition wanted) throws SQLException {
    TableDefinition actual = new Catalog(connection).definition(wanted.id());
    if (actual == null) {
      throw new Refusal(
          "Target table %s was dropped during its copy. Restart the task to copy it again."
              .formatted(wanted.id()));
    }
    Optional<SchemaDiff> foreign =
        SchemaDiff.between(Definitions.withoutPlainIndexes(wanted), actual);
    if (foreign.isPresent()) {
      throw new Refusal(foreign.get().message());
    }
    Optional<SchemaDiff> missing = SchemaDiff.between(wanted, actual);
    if (missing.isPresent()) {
      LOG.info("Building the indexes of {}", wanted.id());
      Queries.execute(connection, missing.get().alter());
    }
  }
}
