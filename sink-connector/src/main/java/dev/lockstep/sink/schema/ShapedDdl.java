package dev.lockstep.sink.schema;

import static java.util.Objects.requireNonNull;

import dev.lockstep.common.ddl.LoggedStatement;
import dev.lockstep.common.ddl.ParsedDdl;
import dev.lockstep.common.ddl.Statement.TableDdl;
import dev.lockstep.common.schema.CheckClause;
import dev.lockstep.common.schema.ConstraintNames;
import dev.lockstep.common.schema.CreateTable;
import dev.lockstep.common.schema.CreateTableParser;
import dev.lockstep.common.schema.ForeignKeyClause;
import dev.lockstep.common.schema.IndexClause;
import dev.lockstep.common.sequence.Checkpoint;
import dev.lockstep.common.shape.Condition;
import dev.lockstep.common.shape.GeneratedNames;
import dev.lockstep.common.shape.ProjectedDdl;
import dev.lockstep.common.shape.Selection;
import dev.lockstep.common.stream.Message;
import dev.lockstep.common.table.Names;
import dev.lockstep.common.table.TableFilter;
import dev.lockstep.common.table.TableId;
import dev.lockstep.sink.state.SinkState;
import dev.lockstep.sink.tables.TargetTable;
import dev.lockstep.sink.tables.TargetTables;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Fits a source's DDL to what the target's table has of the source's. */
final class ShapedDdl {
  private final SinkState state;
  private final TargetTables tables;

  /**
   * The source tables whose constraints MySQL may have named since the last schema record. A new
   * attempt cannot know that, and assumes it of each table that no record has confirmed.
   */
  private final Set<TableId> namedByMySql = new HashSet<>();

  ShapedDdl(SinkState state) {
    this.state = state;
    this.tables = state.tables();
    tables.all().stream()
        .filter(table -> !(table.takesChanges() && table.confirmed()))
        .forEach(table -> namedByMySql.add(table.source()));
  }

  /** Notes that a schema record has given the table's constraints the source's names. */
  void aligned(TableId source) {
    namedByMySql.remove(source);
  }

  /** Trusts the names again in each table that a schema record has confirmed since. */
  void beforeStatement() {
    namedByMySql.removeIf(
        source -> {
          TargetTable table = tables.of(source);
          return table != null && table.takesChanges() && table.confirmed();
        });
  }

  /**
   * The statement to replay; null if it concerns nothing that the target has.
   *
   * @param after the selection after the statement
   */
  Message.@Nullable Ddl fit(Message.Ddl message, TableDdl ddl, Selection after) {
    TargetTable first = tables.of(ddl.tables().get(0));
    TableFilter scope = state.scope();
    boolean lacksColumns =
        !after.columns().isEmpty() || (scope != null && !scope.excludedColumns().isEmpty());
    List<String> ownerIndexes = first == null ? List.of() : first.departures().ownIndexes();
    boolean otherKeys = lacksColumns || !ownerIndexes.isEmpty();
    if ((after.isWhole() && !otherKeys) || !after.isConcernedBy(ddl)) {
      return message;
    }
    CreateTable held =
        first != null && first.takesChanges() && ddl.kind() == TableDdl.Kind.ALTER
            ? CreateTableParser.parse(requireNonNull(first.definition()))
            : null;
    ProjectedDdl projected =
        ProjectedDdl.of(
            message.statement(),
            state.selected().columns(),
            after.columns(),
            name ->
                ownerIndexes.stream().anyMatch(name::equalsIgnoreCase)
                    || (lacksColumns && held != null && lacks(held, ddl, name)));
    boolean replayable =
        projected.replayable()
            && ddl.moves().stream().allMatch(step -> isAlike(step.from(), step.to(), ddl, after))
            && (ddl.like() == null || isAlike(ddl.like(), ddl.tables().get(0), ddl, after))
            && (held == null
                || !otherKeys
                || !(projected.dropsAllOf(held) || mayMisname(message, held)));
    LoggedStatement left = projected.statement();
    return left == null && replayable && !message.partial()
        ? null
        : message.with(Objects.requireNonNullElse(left, message.statement()), replayable);
  }

  /**
   * Whether a name in the statement may mean another constraint on the target, or none. A statement
   * that an earlier attempt has begun passed this test then.
   */
  private boolean mayMisname(Message.Ddl message, CreateTable held) {
    ParsedDdl parsed = ParsedDdl.of(message.statement());
    Checkpoint.Intent intent = state.intent();
    return namedByMySql.contains(parsed.ddl().tables().get(0))
        && (intent == null || !intent.txn().equals(message.txn()))
        && GeneratedNames.areUsedBy(parsed, held);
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

  /** Notes what a statement has done to the table that it names first. */
  void afterAlter(Message.Ddl original, TargetTable table) {
    ParsedDdl parsed = ParsedDdl.of(original.statement());
    for (TableDdl.Rename step : parsed.ddl().renames()) {
      if (namedByMySql.contains(step.from())) {
        namedByMySql.add(step.to());
      }
    }
    if (GeneratedNames.areMadeBy(parsed)) {
      namedByMySql.add(table.source());
    }
    Condition filter = table.shape().filter();
    if (filter != null
        && table.takesChanges()
        && parsed.mayChange(filter.columns(), requireNonNull(table.definition()))) {
      // A row whose value has changed may have moved into the filter or out of it.
      table.editProgress().compareAgain();
    }
  }

  private static boolean lacks(CreateTable held, TableDdl ddl, String name) {
    String respelled = Names.respelled(name, ddl.tables().get(0), held.id());
    return !name.equalsIgnoreCase("PRIMARY")
        && held.indexes().stream().map(IndexClause::name).noneMatch(name::equalsIgnoreCase)
        && Stream.concat(
                held.foreignKeys().stream().map(ForeignKeyClause::name),
                held.checks().stream().map(CheckClause::name))
            .noneMatch(own -> ConstraintNames.standsFor(own, respelled));
  }
}
