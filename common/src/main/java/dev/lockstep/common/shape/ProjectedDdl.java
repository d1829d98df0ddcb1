package dev.lockstep.common.shape;

import dev.lockstep.common.ddl.LoggedStatement;
import dev.lockstep.common.ddl.Statement;
import dev.lockstep.common.ddl.StatementText;
import dev.lockstep.common.table.ColumnFilter;
import dev.lockstep.common.table.ShadowTables;
import dev.lockstep.common.table.TableId;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A CREATE or ALTER without the clauses that concern excluded columns. Where that leaves a table's
 * indexes otherwise than {@link Projection} has them, the next schema record aligns them.
 *
 * @param statement null if nothing is left of it
 * @param replayable false if what is left may not give the projected table
 * @param derived why a column that it defines would give away an excluded one, if one would
 */
public record ProjectedDdl(
    @Nullable LoggedStatement statement, boolean replayable, @Nullable String derived) {
  /** Whether the statement names one of these tables, or a shadow that holds its rows. */
  public static boolean concerns(Statement.TableDdl ddl, Predicate<TableId> tables) {
    return ddl.tables().stream()
        .flatMap(table -> ShadowTables.withOriginals(table).stream())
        .anyMatch(tables);
  }

  /**
   * Refuses a statement that renames an excluded column to a name that is not.
   *
   * @param lacks whether the projected table is known to have no index or constraint of this name
   */
  public static ProjectedDdl of(
      LoggedStatement statement, ColumnFilter filter, Predicate<String> lacks) {
    return new ClauseProjector(new StatementText(statement), filter, lacks).project();
  }
}
