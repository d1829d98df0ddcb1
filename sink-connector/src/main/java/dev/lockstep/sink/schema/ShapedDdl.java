package dev.lockstep.sink.schema;

import static java.util.Objects.requireNonNull;

import dev.lockstep.common.ddl.LoggedStatement;
import dev.lockstep.common.ddl.Statement.TableDdl;
import dev.lockstep.common.ddl.Statements;
import dev.lockstep.common.schema.CheckClause;
import dev.lockstep.common.schema.CreateTable;
import dev.lockstep.common.schema.CreateTableParser;
import dev.lockstep.common.schema.ForeignKeyClause;
import dev.lockstep.common.schema.IndexClause;
import dev.lockstep.common.shape.Condition;
import dev.lockstep.common.shape.ProjectedDdl;
import dev.lockstep.common.shape.Selection;
import dev.lockstep.common.stream.Message;
import dev.lockstep.common.table.Names;
import dev.lockstep.common.table.TableFilter;
import dev.lockstep.common.table.TableId;
import dev.lockstep.sink.state.SinkState;
import dev.lockstep.sink.tables.TargetTable;
import dev.lockstep.sink.tables.TargetTables;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Fits a source's DDL to what the target's table has of the source's. */
final class ShapedDdl {
  private final SinkState state;
  private final TargetTables tables;

  ShapedDdl(SinkState state) {
    this.state = state;
    this.tables = state.tables();
  }

  /**
   * The statement to replay; null if it concerns nothing that the target has.
   *
   * @param after the selection after the statement
   */
  Message.@Nullable Ddl fit(Message.Ddl message, TableDdl ddl, Selection after) {
    TargetTable first = tables.of(ddl.tables().get(0));
    TableFilter scope = state.scope();
    boolean shaped = !after.isWhole() || (scope != null && !scope.excludedColumns().isEmpty());
    List<String> ownerIndexes = first == null ? List.of() : first.departures().ownIndexes();
    if ((!shaped && ownerIndexes.isEmpty()) || !after.isConcernedBy(ddl)) {
      return message;
    }
    boolean alike =
        ddl.moves().stream().allMatch(step -> isAlike(step.from(), step.to(), ddl, after))
            && (ddl.like() == null || isAlike(ddl.like(), ddl.tables().get(0), ddl, after));
    ProjectedDdl projected =
        ProjectedDdl.of(
            message.statement(),
            state.selected().columns(),
            after.columns(),
            name ->
                ownerIndexes.stream().anyMatch(name::equalsIgnoreCase)
                    || (shaped && lacks(first, name)));
    LoggedStatement left = projected.statement();
    if (left == null && !message.partial()) {
      return null;
    }
    return message.with(
        Objects.requireNonNullElse(left, message.statement()), alike && projected.replayable());
  }

  /**
   * Whether a table's rows would be mapped in the same way under another name. A table that a
   * rename puts in doubt keeps its rows under the new name, and is set aside there.
   */
  private boolean isAlike(TableId from, TableId to, TableDdl ddl, Selection after) {
    TargetTable table = tables.of(from);
    return table == null
        || !table.takesChanges()
        || (!ddl.renames().isEmpty() && after.obstacle(to) != null)
        || table.shape().equals(after.shape().of(to, table.mapper().stream().names()));
  }

  /** A row that a new type has changed may have moved into the filter or out of it. */
  void afterAlter(Message.Ddl original, TargetTable table) {
    Condition filter = table.shape().filter();
    if (filter != null
        && table.takesChanges()
        && Statements.remade(original.statement()).stream().anyMatch(filter::mentions)) {
      table.editProgress().compareAgain();
    }
  }

  private static boolean lacks(@Nullable TargetTable table, String name) {
    if (table == null || !table.takesChanges() || name.equalsIgnoreCase("PRIMARY")) {
      return false;
    }
    CreateTable held = CreateTableParser.parse(requireNonNull(table.definition()));
    return Stream.of(
            held.indexes().stream().map(IndexClause::name),
            held.foreignKeys().stream().map(ForeignKeyClause::name),
            held.checks().stream().map(CheckClause::name))
        .flatMap(names -> names)
        .noneMatch(
            own ->
                own.equalsIgnoreCase(name)
                    || own.equalsIgnoreCase(Names.respelled(name, table.source(), table.target())));
  }
}
