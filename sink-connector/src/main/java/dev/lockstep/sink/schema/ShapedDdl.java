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
import dev.lockstep.common.shape.Shape;
import dev.lockstep.common.stream.Message;
import dev.lockstep.common.table.Names;
import dev.lockstep.common.table.TableFilter;
import dev.lockstep.common.table.TableId;
import dev.lockstep.sink.config.TableSelection;
import dev.lockstep.sink.tables.TargetTable;
import dev.lockstep.sink.tables.TargetTables;
import java.util.List;
import java.util.Objects;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Fits a source's DDL to the sink's shape. */
final class ShapedDdl {
  private final TableSelection selection;
  private final TargetTables tables;
  private final TableShapes shapes;

  ShapedDdl(TableSelection selection, TargetTables tables, TableShapes shapes) {
    this.selection = selection;
    this.tables = tables;
    this.shapes = shapes;
  }

  /**
   * The statement to replay; null if it concerns nothing that the target has. Refuses one that
   * would show what the shape hides.
   *
   * @param scope the source's, which may exclude columns too
   */
  Message.@Nullable Ddl fit(
      Message.Ddl message, TableDdl ddl, @Nullable TableFilter scope, Predicate<TableId> takes) {
    Shape shape = selection.shape();
    if ((shape.equals(Shape.WHOLE) && (scope == null || scope.excludedColumns().isEmpty()))
        || !ProjectedDdl.concerns(ddl, takes)) {
      return message;
    }
    boolean alike = true;
    for (TableDdl.Rename step : ddl.moves()) {
      TargetTable table = tables.of(step.from());
      boolean known = table != null && table.following();
      if (takes.test(step.from())
          && selection.filter().matches(step.to())
          && (scope == null || scope.matches(step.to()))) {
        shape.requireCovered(
            step.from(), step.to(), table != null && known ? columnsOf(table) : List.of());
        if (!known || !requireNonNull(table).confirmed()) {
          shape.columns().requireSurelyCovered(step.from(), step.to(), List.of());
        }
      }
      alike &= table == null || !known || shapes.isAlike(table, step.to());
    }
    TargetTable model = ddl.like() == null ? null : tables.of(ddl.like());
    alike &= model == null || !model.following() || shapes.isAlike(model, ddl.tables().get(0));
    ProjectedDdl projected =
        ProjectedDdl.of(
            message.statement(),
            shape.columns(),
            name -> lacks(tables.of(ddl.tables().get(0)), name));
    LoggedStatement left = projected.statement();
    if (left == null && message.partial() == null) {
      return null;
    }
    return message.with(
        Objects.requireNonNullElse(left, message.statement()), alike && projected.replayable());
  }

  /** A row that a new type has changed may have moved into the filter or out of it. */
  void afterAlter(Message.Ddl original, TargetTable table) {
    Condition filter = table.shape().filter();
    if (filter != null
        && table.following()
        && Statements.remade(original.statement()).stream().anyMatch(filter::mentions)) {
      table.editProgress().compareAgain();
    }
  }

  private static List<String> columnsOf(TargetTable table) {
    return table.mapper().stream().names();
  }

  private static boolean lacks(@Nullable TargetTable table, String name) {
    if (table == null || !table.following() || name.equalsIgnoreCase("PRIMARY")) {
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
