package dev.lockstep.sink.schema;

import static java.util.Objects.requireNonNull;

import dev.lockstep.common.ddl.ParsedDdl;
import dev.lockstep.common.ddl.Statement.TableDdl;
import dev.lockstep.common.position.Position;
import dev.lockstep.common.shape.Condition;
import dev.lockstep.common.shape.Selection;
import dev.lockstep.common.shape.TableShape;
import dev.lockstep.common.table.RenameRules;
import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.common.table.TableFilter;
import dev.lockstep.common.table.TableId;
import dev.lockstep.sink.tables.CopyCause;
import dev.lockstep.sink.tables.Departures;
import dev.lockstep.sink.tables.Mapping;
import dev.lockstep.sink.tables.TargetTable;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Stores the tables as a replayed statement has left them on the target. Their definitions stay
 * unconfirmed until the schema record that follows the statement.
 *
 * @param ddl the statement without the views that it renames
 * @param after the sink's selection after the statement
 */
record ReadBack(TableDdl ddl, ParsedDdl parsed, Selection after, Position here) implements Step {
  @Override
  public void run(StepRunner runner) {
    if (ddl.kind() == TableDdl.Kind.CREATE) {
      followCreated(runner, runner.table(ddl.tables().get(0)));
    } else {
      followAltered(runner);
    }
  }

  private void followCreated(StepRunner runner, TargetTable table) {
    // CREATE TABLE ... LIKE has copied the owner's parts of its model too.
    Departures model = ddl.like() == null ? Departures.NONE : runner.table(ddl.like()).departures();
    table.depart(
        table
            .departures()
            .withOwnColumns(model.ownColumns())
            .withOwnIndexes(ddl.like() == null ? List.of() : model.notedIndexes(), false));
    // The table's first change will show which columns it lacks.
    Condition filter = TableShapes.filterOf(after, table);
    table.map(new Mapping(new TableShape(List.of(), filter), null, null));
    runner.tables.followNew(table, OwnerParts.readWithoutIndexes(runner.schema, table), here);
    awaitIfUnreplicable(runner.context, table);
  }

  private void followAltered(StepRunner runner) {
    Renames renames = new Renames(ddl.renames());
    List<TargetTable> before = runner.context.tablesOf(renames.existingAmong(ddl.tables()));
    boolean whole = before.stream().allMatch(table -> table.progress().presumedEqual());
    boolean reordered = parsed.mayReorderKey(requireNonNull(before.get(0).definition()));
    Set<TableId> oldNames = before.stream().map(TargetTable::target).collect(Collectors.toSet());
    runner.tables.rename(renames.newNames(before), runner.context.selection().rename());
    Set<TargetTable> concerned = new TreeSet<>(Comparator.comparing(TargetTable::target));
    concerned.addAll(runner.context.tablesOf(ddl.tables()));
    concerned.addAll(runner.tables.childrenOf(oldNames));
    for (TargetTable table : concerned.stream().filter(TargetTable::replicated).toList()) {
      if (ddl.tables().contains(table.source())) {
        redefine(runner.context, table, whole, reordered);
      } else if (OwnerParts.note(runner.schema, table) || table.takesChanges()) {
        // MySQL has changed this child's foreign keys. A waiting child may not be on the target.
        OwnerParts.redefine(runner.context, table);
      }
    }
  }

  private void redefine(
      SchemaContext context, TargetTable table, boolean wasWhole, boolean reordered) {
    String oldKey = table.keySignature();
    OwnerParts.redefine(context, table);
    if (ddl.kind() == TableDdl.Kind.TRUNCATE) {
      // Both sides are empty at this point, so a proof stands and nothing is left to compare.
      if (table.progress().copied() && !wasWhole) {
        table.editProgress().createdInStream();
      }
      return;
    }
    boolean newKey = !oldKey.equals(table.keySignature());
    table.editProgress().redefined(reordered || newKey);
    if (newKey && table.layout().key().isEmpty() && !table.departures().ownColumns().isEmpty()) {
      // Without a key, the next update would lose the owner's values.
      context.tables().awaitSchema(table, "It has lost its key.", CopyCause.EXPLAINED);
    }
    awaitIfUnreplicable(context, table);
  }

  /**
   * Makes the table wait if the next schema record would set it aside. By the time of that record,
   * a foreign key from outside the scope may have cascaded unseen and have been dropped again.
   */
  private void awaitIfUnreplicable(SchemaContext context, TargetTable table) {
    TableDefinition definition = requireNonNull(table.definition());
    TableFilter scope = context.state().scope();
    if (!definition.engine().equalsIgnoreCase("InnoDB")) {
      context.tables().awaitSchema(table, "Its engine is not InnoDB.");
    } else if (scope != null
        && definition.foreignKeys().stream()
            .anyMatch(key -> key.cascades() && !isFollowed(context, key.parent(), scope))) {
      context
          .tables()
          .awaitSchema(table, "A foreign key cascades to it from a table out of scope.");
    }
  }

  /** Whether the sink sees the changes of the parent that has this name on the target. */
  private boolean isFollowed(SchemaContext context, TableId parent, TableFilter scope) {
    // The statement may name a parent out of scope whose name on the target is another table's.
    for (TableId named : parsed.parentIds()) {
      if (context.targetOf(named).equals(parent)
          && !context.takes(named)
          && context.tables().unwritten(named) == null) {
        return false;
      }
    }
    TargetTable table = context.tables().at(parent);
    return (table != null && (table.replicated() || table.unwritten()))
        || possibleSources(context, parent, scope)
            .anyMatch(source -> context.takes(source) && context.targetOf(source).equals(parent));
  }

  /** The source's tables that may have this name on the target. */
  private Stream<TableId> possibleSources(
      SchemaContext context, TableId target, TableFilter scope) {
    RenameRules rename = context.selection().rename();
    Stream<TableId> inOtherDatabases =
        Stream.concat(scope.databases().names().stream(), rename.databases().keySet().stream())
            .map(database -> new TableId(database, target.name()));
    return Stream.concat(
        inOtherDatabases,
        Stream.of(List.of(target), parsed.parentIds(), rename.tables().keySet())
            .flatMap(Collection::stream));
  }
}
