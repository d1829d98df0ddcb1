package dev.lockstep.sink.schema;

import static java.util.Objects.requireNonNull;

import dev.lockstep.common.ddl.Statement.TableDdl;
import dev.lockstep.common.ddl.Statements;
import dev.lockstep.common.position.Position;
import dev.lockstep.common.shape.Selection;
import dev.lockstep.common.stream.Message;
import dev.lockstep.common.table.TableId;
import dev.lockstep.sink.destination.TargetSchema.DdlFailed;
import dev.lockstep.sink.destination.TargetSchema.DdlFailed.Obstacle;
import dev.lockstep.sink.diff.Definitions;
import dev.lockstep.sink.tables.TargetTable;
import dev.lockstep.sink.tables.TargetTables;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Decides on the steps for one statement of the source, and changes nothing. The statement is
 * replayed if that is sure to give the source's result. Otherwise its tables wait for the schema
 * record that follows it.
 */
final class DdlPlanner {
  record Plan(Origin origin, List<Step> steps) {}

  private final SchemaContext context;
  private final TargetTables tables;
  private final Selection after;
  private final Position here;
  private final TargetNames names;

  /** {@code after} is the sink's selection after the statement. */
  DdlPlanner(SchemaContext context, Selection after, Position here, String sourceUuid) {
    this.context = context;
    this.tables = context.tables();
    this.after = after;
    this.here = here;
    this.names = new TargetNames(context, sourceUuid, context.state().scope());
  }

  Plan planDrop(Message.Ddl message, List<TableId> sources) {
    List<Step> steps = new ArrayList<>();
    if (!sources.isEmpty()) {
      steps.add(new Step.IntendDrop(message.txn()));
    }
    context.tablesOf(sources).forEach(table -> steps.add(new Step.Remove(table)));
    return new Plan(new Origin.Ddl(message.txn(), TableDdl.Kind.DROP, sources, true), steps);
  }

  Plan plan(Message.Ddl original, TableDdl logged) {
    Origin unconcerned = new Origin.Ddl(original.txn(), logged.kind(), List.of(), false);
    Message.Ddl message = new ShapedDdl(context.state()).fit(original, logged, after);
    if (message == null) {
      // Nothing is left for the target, but the stream's columns may have changed all the same.
      TargetTable table = following(logged.tables().get(0));
      return new Plan(
          unconcerned, table == null ? List.of() : List.of(new Step.Unconfirm(table, false)));
    }
    TableDdl ddl =
        Renames.withoutViews(
            message.equals(original) ? logged : classified(message, logged),
            name -> context.takes(name) && tables.of(name) == null);
    List<TableId> ours = ddl.tables().stream().filter(context::takes).toList();
    boolean creates = ddl.kind() == TableDdl.Kind.CREATE;
    if (ours.isEmpty()) {
      return new Plan(unconcerned, awaitChildren(ddl));
    } else if (ddl.kind() == TableDdl.Kind.DROP) {
      return planDrop(message, ours);
    } else if (creates
        && ddl.ifNotExists()
        && !context.hasBegun(message)
        && tables.of(ours.get(0)) != null) {
      return new Plan(unconcerned, List.of());
    }
    boolean crossesScope = !creates && ours.size() < ddl.tables().size();
    return new Plan(
        new Origin.Ddl(message.txn(), ddl.kind(), ours, ddl.destructive() || crossesScope),
        steps(message, ddl, ours));
  }

  /** What the shape has left of a statement may be less destructive than the original. */
  private static TableDdl classified(Message.Ddl fitted, TableDdl original) {
    return !fitted.partial() && Statements.classify(fitted.statement()) instanceof TableDdl rest
        ? rest
        : original;
  }

  private List<Step> steps(Message.Ddl message, TableDdl ddl, List<TableId> ours) {
    Renames renames = new Renames(ddl.renames());
    for (TableId source : ours) {
      names.requireFree(source);
      if (!renames.vacates(source)) {
        names.requireOneSource(source, renames::vacates);
      }
    }
    context.destination().store().requireUnowned(ours.stream().map(context::targetOf).toList());
    List<Step> steps = new ArrayList<>();
    if (!context.hasBegun(message)) {
      steps.add(new Step.BuildIndexes(needingIndexes(message, ddl)));
    }
    List<Step> copy = copyInstead(ddl, ours, renames);
    if (message.partial()) {
      steps.addAll(copy);
    } else if (ddl.kind() == TableDdl.Kind.CREATE) {
      steps.addAll(create(message, ddl, copy));
    } else if (ours.size() == ddl.tables().size() && canReplay(message, ddl, renames)) {
      steps.addAll(alter(message, ddl, renames, copy));
    } else {
      steps.addAll(copy);
    }
    return steps;
  }

  /**
   * The tables whose deferred indexes must be built before the statement runs. It may name an index
   * of its own tables, or copy those of its LIKE table. If it adds a foreign key, which needs an
   * index on the parent, all tables are returned.
   */
  private List<TargetTable> needingIndexes(Message.Ddl message, TableDdl ddl) {
    return addsForeignKey(message, ddl)
        ? List.copyOf(tables.all())
        : context.tablesOf(tablesAndModel(ddl));
  }

  static List<TableId> tablesAndModel(TableDdl ddl) {
    return Stream.concat(ddl.tables().stream(), Stream.ofNullable(ddl.like())).toList();
  }

  private static boolean addsForeignKey(Message.Ddl message, TableDdl ddl) {
    return !Statements.parents(message.statement(), ddl.tables().get(0)).isEmpty();
  }

  /** The steps in place of a statement that is not replayed. */
  private List<Step> copyInstead(TableDdl ddl, List<TableId> ours, Renames renames) {
    List<Step> steps = new ArrayList<>();
    for (TargetTable table : context.tablesOf(ours.stream().filter(renames::vacates).toList())) {
      // A table stays on the target if nothing there would take its place.
      TableId next = renames.finalName(table.source());
      if (!context.takes(next) || after.obstacle(next) != null || losesOwnColumns(table, renames)) {
        // It is released before any drop, which would hide the cascades that lead on from it.
        steps.add(0, new Step.Release(table));
      } else {
        steps.add(new Step.Remove(table));
      }
    }
    for (TableId source : ours) {
      if (!renames.vacates(source)) {
        steps.add(new Step.Claim(source, "DDL on it could not be replayed.", false));
      }
    }
    steps.addAll(awaitChildren(ddl));
    return steps;
  }

  private List<Step> awaitChildren(TableDdl ddl) {
    return ddl.changesNames() ? List.of(new Step.AwaitChildren(targetsOf(ddl))) : List.of();
  }

  private List<Step> create(Message.Ddl message, TableDdl ddl, List<Step> copy) {
    TableId source = ddl.tables().get(0);
    TableId target = context.targetOf(source);
    if (after.obstacle(source) != null
        || context.awaitsNewShape()
        || !ddl.replayable()
        || (ddl.like() != null && following(ddl.like()) == null)) {
      return copy;
    }
    List<Step> steps = new ArrayList<>();
    steps.add(new Step.Claim(source, "It is being created.", true));
    if (!context.hasBegun(message) && context.schema().definition(target) != null) {
      if (ddl.ifNotExists() || !isLeftover(tables.at(target))) {
        return copy;
      }
      steps.add(new Step.Commit());
      steps.add(new Step.Drop(source, target, null, false));
    }
    List<Step> readBack = List.of(new ReadBack(message, ddl, after, here));
    steps.add(new Replay(message, ddl, failure -> true, readBack, copy, copy));
    return steps;
  }

  /**
   * Whether a table that has the name of a new one holds only what the stream has written, as after
   * an unfinished try of the same CREATE ... SELECT.
   */
  private static boolean isLeftover(@Nullable TargetTable table) {
    return table != null
        && !table.unwritten()
        && table.definition() != null
        && !table.progress().mayHoldOwnRows()
        && table.departures().ownColumns().isEmpty();
  }

  /** Whether an ALTER, RENAME or TRUNCATE would have the same result as on the source. */
  private boolean canReplay(Message.Ddl message, TableDdl ddl, Renames renames) {
    boolean begun = context.hasBegun(message);
    for (TableId source : ddl.tables()) {
      TableId target = context.targetOf(source);
      TargetTable table = following(source);
      if (renames.creates(source)) {
        if (tables.at(target) != null || (!begun && context.schema().definition(target) != null)) {
          return false;
        }
      } else if (table == null
          || losesOwnColumns(table, renames)
          || (ddl.exchangedWith() != null && !table.progress().presumedEqual())) {
        return false;
      }
    }
    TargetTable first = context.tablesOf(renames.existingAmong(ddl.tables())).get(0);
    return Statements.replayableOn(message.statement(), requireNonNull(first.definition()))
        && (begun || !numbersRows(message, first));
  }

  /**
   * Whether the statement may give rows new AUTO_INCREMENT values, which depend on the order in
   * which each server holds them.
   */
  private boolean numbersRows(Message.Ddl message, TargetTable table) {
    return Statements.newlyNumbered(message.statement(), requireNonNull(table.definition()))
        .stream()
        .anyMatch(
            column ->
                !table.progress().presumedEqual()
                    || context.schema().hasNullOrZero(table.target(), column));
  }

  /**
   * Whether an online schema change is putting away a table that has columns of the owner's.
   * Replayed, it would drop their values with the old table, so the table is altered in place
   * instead.
   */
  private static boolean losesOwnColumns(TargetTable table, Renames renames) {
    return !table.departures().ownColumns().isEmpty() && renames.putsAway(table.source());
  }

  private List<Step> alter(Message.Ddl message, TableDdl ddl, Renames renames, List<Step> copy) {
    List<TargetTable> before = context.tablesOf(renames.existingAmong(ddl.tables()));
    List<Step> steps = new ArrayList<>();
    for (TargetTable old : before) {
      if (!context.hasBegun(message) && renames.putsAway(old.source())) {
        before.stream()
            .filter(next -> renames.finalName(next.source()).equals(old.source()))
            .forEach(next -> steps.add(new Step.HandOverIndexes(old, next)));
      }
    }
    TargetTable first = before.get(0);
    boolean onlyIndexes =
        ddl.kind() == TableDdl.Kind.ALTER
            && Statements.changesOnlyIndexes(
                message.statement(), requireNonNull(first.definition()));
    boolean mayFail =
        before.stream().anyMatch(table -> !table.progress().presumedEqual())
            || tables.all().stream().anyMatch(table -> mayBeInTheWay(table, message, ddl));
    steps.add(
        new Replay(
            message,
            ddl,
            failure -> mayFail || isSinksFault(failure, first, onlyIndexes),
            List.of(new ReadBack(message, ddl, after, here)),
            onlyIndexes ? List.of(new Step.Unconfirm(first, true)) : copy,
            copy));
    return steps;
  }

  /**
   * A waiting table still has its old columns, keys and constraint names, which can make the
   * statement fail on the target. A table can be set aside for months, so that one counts only
   * where a foreign key may be involved.
   */
  private boolean mayBeInTheWay(TargetTable table, Message.Ddl message, TableDdl ddl) {
    if (!table.waiting() || !table.progress().isSetAside()) {
      return table.waiting();
    }
    return table.definition() != null
        && (table.refersTo(targetsOf(ddl))
            || addsForeignKey(message, ddl)
            || context.tablesOf(ddl.tables()).stream()
                .anyMatch(own -> own.refersTo(Set.of(table.target()))));
  }

  /**
   * Whether a statement has failed on what the sink itself has made of the table, and not on
   * anything of the owner's.
   */
  private boolean isSinksFault(DdlFailed failure, TargetTable table, boolean onlyIndexes) {
    String error = String.valueOf(failure.getMessage()).toLowerCase(Locale.ROOT);
    return failure.obstacle() == Obstacle.DEFINITION
        && table.departures().ownIndexes().stream()
            .allMatch(
                index -> onlyIndexes && !error.contains("'" + index.toLowerCase(Locale.ROOT) + "'"))
        && (onlyIndexes
            || Definitions.haveSameOptions(
                requireNonNull(table.definition()), OwnerParts.read(context.schema(), table)))
        && tables.replicatedNames().containsAll(context.schema().children(table.target()));
  }

  private Set<TableId> targetsOf(TableDdl ddl) {
    return ddl.tables().stream().map(context::targetOf).collect(Collectors.toSet());
  }

  private @Nullable TargetTable following(TableId source) {
    TargetTable table = tables.of(source);
    return table != null && table.takesChanges() ? table : null;
  }
}
