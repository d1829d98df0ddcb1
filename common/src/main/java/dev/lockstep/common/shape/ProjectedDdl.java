package dev.lockstep.common.shape;

import dev.lockstep.common.ddl.LoggedStatement;
import dev.lockstep.common.ddl.StatementText;
import dev.lockstep.common.table.ColumnFilter;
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
