package dev.lockstep.common.shape;

import dev.lockstep.common.ddl.LoggedStatement;
import dev.lockstep.common.ddl.ParsedDdl;
import dev.lockstep.common.schema.ColumnClause;
import dev.lockstep.common.schema.CreateTable;
import dev.lockstep.common.table.ColumnFilter;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A CREATE or ALTER without the clauses that concern excluded columns. Where that leaves a table's
 * indexes otherwise than {@link Projection} has them, the next schema record aligns them.
 *
 * @param statement null if nothing is left of it
 * @param replayable false if what is left may not give the projected table
 */
public record ProjectedDdl(@Nullable LoggedStatement statement, boolean replayable) {

  /**
   * Takes the clauses on excluded columns out of a statement.
   *
   * @param before the columns that are excluded before the statement
   * @param after those that are excluded after it
   * @param lacks whether the projected table is known to have no index or constraint of this name
   */
  public static ProjectedDdl of(
      LoggedStatement statement, ColumnFilter before, ColumnFilter after, Predicate<String> lacks) {
    return new ClauseProjector(ParsedDdl.of(statement), before, after, lacks).project();
  }

  /** Whether it would leave the table without a column, which MySQL refuses. */
  public boolean dropsAllOf(CreateTable table) {
    List<String> columns = table.columns().stream().map(ColumnClause::name).toList();
    return statement != null && ColumnEdits.of(ParsedDdl.of(statement), columns).isEmpty();
  }
}
