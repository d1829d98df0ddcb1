package dev.lockstep.sink.schema;

import static java.util.Objects.requireNonNull;

import dev.lockstep.common.ddl.ParsedDdl;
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
import java.util.function.Predicate;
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
  private final Message.Ddl message;
  private final TableDdl ddl;
  private final ParsedDdl parsed;
  private final Renames renames;
  private final Selection after;
  private final Position here;

  /** The statement's source tables that the sink takes. */
  private final List<TableId> ours;

  /** Whether an earlier attempt has begun the statement, which may have changed the target. */
  private final boolean begun;

  private DdlPlanner(
      SchemaContext context,
      Message.Ddl message,
      TableDdl withViews,
      Selection after,
      Position here) {
    this.context = context;
    this.tables = context.tables();
    this.message = message;
    this.ddl =
        Renames.withoutViews(withViews, name -> context.takes(name) && tables.of(name) == null);
    this.renames = new Renames(ddl.renames());
    this.after = after;
    this.here = here;
    this.ours = ddl.tables().stream().filter(context::takes).toList();
    this.begun = context.hasBegun(message);
    TargetTable altered = ddl.kind() == TableDdl.Kind.ALTER ? following(ddl.tables().get(0)) : null;
    this.parsed =
        altered == null
            ? ParsedDdl.of(message.statement())
            : ParsedDdl.of(message.statement(), requireNonNull(altered.definition()));
  }

  /** Plans a DROP TABLE or DROP DATABASE of these source tables. */
  static Plan planDrop(SchemaContext context, Message.Ddl message, List<TableId> sources) {
    List<Step> steps = new ArrayList<>();
    if (!sources.isEmpty()) {
      steps.add(new Step.IntendDrop(message.txn()));
    }
    steps.add(new Step.Remove(context.tablesOf(sources), List.of()));
    return new Plan(new Origin.Ddl(message.txn(), TableDdl.Kind.DROP, sources, true), steps);
  }

  /** {@code after} is the sink's selection after the statement. */
  static Plan plan(
      SchemaContext context,
      Message.Ddl message,
      TableDdl ddl,
      Selection after,
      Position here,
      String sourceUuid) {
    Message.Ddl fitted = context.shapedDdl().fit(message, ddl, after);
    if (fitted == null) {
      // Nothing is left for the target, but the stream's columns may have changed all the same.
      TargetTable table = context.tables().of(ddl.tables().get(0));
      return table != null && table.takesChanges()
          ? unconcerned(message, ddl, List.of(new Step.Unconfirm(table, false)))
          : unconcerned(message, ddl, List.of());
    } else if (!fitted.partial()
        && Statements.classify(fitted.statement()) instanceof TableDdl rest) {
      // What the shape has left of a statement may be less destructive than the original.
      return new DdlPlanner(context, fitted, rest, after, here).plan(sourceUuid);
    }
    Message.Ddl unreplayable = message.with(message.statement(), false);
    return new DdlPlanner(context, unreplayable, ddl, after, here).plan(sourceUuid);
  }

  private Plan plan(String sourceUuid) {
    boolean creates = ddl.kind() == TableDdl.Kind.CREATE;
    if (ours.isEmpty()) {
      return unconcerned(message, ddl, List.of(awaitRecord()));
    } else if (ddl.kind() == TableDdl.Kind.DROP) {
      return planDrop(context, message, ours);
    } else if (creates && ddl.ifNotExists() && !begun && tables.of(ours.get(0)) != null) {
      return unconcerned(message, ddl, List.of());
    }
    requireNames(sourceUuid);
    List<Step> steps = new ArrayList<>();
    if (!begun) {
      steps.add(new Step.BuildIndexes(needingIndexes()));
    }
    boolean crossesScope = ours.size() < ddl.tables().size();
    if (message.partial() || crossesScope) {
      steps.addAll(copyInstead());
    } else if (creates) {
      steps.addAll(canCreate() ? create() : copyInstead());
    } else {
      steps.addAll(canAlter() ? alter() : copyInstead());
    }
    boolean destructive = ddl.destructive() || crossesScope;
    return new Plan(new Origin.Ddl(message.txn(), ddl.kind(), ours, destructive), steps);
  }

  /** A plan that changes no table on the target, and so needs no approval. */
  private static Plan unconcerned(Message.Ddl message, TableDdl ddl, List<Step> steps) {
    return new Plan(new Origin.Ddl(message.txn(), ddl.kind(), List.of(), false), steps);
  }

  private void requireNames(String sourceUuid) {
    TargetNames names = new TargetNames(context, sourceUuid, context.state().scope());
    for (TableId source : ours) {
      names.requireFree(source);
      if (!renames.vacates(source)) {
        names.requireOneSource(source, renames::vacates);
      }
    }
    context.destination().store().requireUnowned(ours.stream().map(context::targetOf).toList());
  }

  /**
   * The tables whose deferred indexes must be built before the statement runs. It may name an index
   * of its own tables, or copy those of its LIKE table. If it adds a foreign key, which needs an
   * index on the parent, all that may lack one are returned.
   */
  private List<TargetTable> needingIndexes() {
    return parsed.parents().isEmpty() ? context.tablesOf(tablesAndModel(ddl)) : tables.unsettled();
  }

  static List<TableId> tablesAndModel(TableDdl ddl) {
    return Stream.concat(ddl.tables().stream(), Stream.ofNullable(ddl.like())).toList();
  }

  /** The steps in place of a statement that is not replayed. */
  private List<Step> copyInstead() {
    List<TargetTable> dropped = new ArrayList<>();
    List<TargetTable> released = new ArrayList<>();
    for (TargetTable table : context.tablesOf(ours.stream().filter(renames::vacates).toList())) {
      // A table stays on the target if nothing there would take its place.
      TableId next = renames.finalName(table.source());
      boolean stays =
          !context.takes(next) || after.obstacle(next) != null || losesOwnColumns(table);
      (stays ? released : dropped).add(table);
    }
    return List.of(new Step.Remove(dropped, released), awaitRecord());
  }

  private Step awaitRecord() {
    return new Step.AwaitRecord(
        ours.stream().filter(source -> !renames.vacates(source)).toList(),
        ddl.changesNames() ? targets() : Set.of());
  }

  private boolean canCreate() {
    return after.obstacle(ours.get(0)) == null
        && !context.awaitsNewShape()
        && ddl.replayable()
        && (ddl.like() == null || following(ddl.like()) != null);
  }

  private List<Step> create() {
    TableId source = ours.get(0);
    TableId target = context.targetOf(source);
    Step claim = new Step.ClaimNew(source, target);
    Step replay = replay(failure -> true, copyInstead());
    if (begun || context.schema().definition(target) == null) {
      return List.of(claim, replay);
    } else if (!ddl.ifNotExists() && isLeftover(tables.at(target))) {
      return List.of(claim, new Step.Commit(), new Step.Drop(source, target, null, false), replay);
    }
    return copyInstead();
  }

  private Step replay(Predicate<DdlFailed> tolerated, List<Step> ifFailed) {
    List<Step> ifRan = List.of(new ReadBack(ddl, parsed, after, here));
    return new Replay(message, ddl, tolerated, ifRan, ifFailed, copyInstead());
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
  private boolean canAlter() {
    for (TableId source : ddl.tables()) {
      TableId target = context.targetOf(source);
      TargetTable table = following(source);
      if (renames.creates(source)) {
        if (tables.at(target) != null || (!begun && context.schema().definition(target) != null)) {
          return false;
        }
      } else if (table == null
          || losesOwnColumns(table)
          || (ddl.exchangedWith() != null && !table.progress().presumedEqual())) {
        return false;
      }
    }
    return parsed.ddl().replayable()
        && (begun || parsed.numbered().stream().noneMatch(this::numbersRows));
  }

  /**
   * Whether the statement may give rows new AUTO_INCREMENT values in this column, which depend on
   * the order in which each server holds them.
   */
  private boolean numbersRows(String column) {
    TargetTable table = requireNonNull(tables.of(ours.get(0)));
    return !table.progress().presumedEqual()
        || context.schema().hasNullOrZero(table.target(), column);
  }

  /**
   * Whether an online schema change is putting away a table that has columns of the owner's.
   * Replayed, it would drop their values with the old table, so the table is altered in place
   * instead.
   */
  private boolean losesOwnColumns(TargetTable table) {
    return !table.departures().ownColumns().isEmpty() && renames.putsAway(table.source());
  }

  private List<Step> alter() {
    List<TargetTable> before = context.tablesOf(renames.existingAmong(ddl.tables()));
    List<Step> steps = new ArrayList<>();
    for (TargetTable old : before) {
      if (!begun && renames.putsAway(old.source())) {
        before.stream()
            .filter(next -> renames.finalName(next.source()).equals(old.source()))
            .forEach(next -> steps.add(new Step.HandOverIndexes(old, next)));
      }
    }
    TargetTable first = before.get(0);
    boolean onlyIndexes =
        ddl.kind() == TableDdl.Kind.ALTER
            && parsed.changesOnlyIndexes(requireNonNull(first.definition()));
    boolean mayFail =
        before.stream().anyMatch(table -> !table.progress().presumedEqual())
            || tables.unsettled().stream().anyMatch(this::mayBeInTheWay);
    steps.add(
        replay(
            failure -> mayFail || isSinksFault(failure, first, onlyIndexes),
            onlyIndexes ? List.of(new Step.Unconfirm(first, true)) : copyInstead()));
    return steps;
  }

  /**
   * A waiting table still has its old columns, keys and constraint names, which can make the
   * statement fail on the target. A table can be set aside for months, so that one counts only
   * where a foreign key may be involved.
   */
  private boolean mayBeInTheWay(TargetTable table) {
    if (!table.waiting() || !table.progress().isSetAside()) {
      return table.waiting();
    }
    return table.definition() != null
        && (table.refersTo(targets())
            || !parsed.parents().isEmpty()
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
        && context.schema().children(table.target()).stream().allMatch(tables::replicates);
  }

  private Set<TableId> targets() {
    return ddl.tables().stream().map(context::targetOf).collect(Collectors.toSet());
  }

  private @Nullable TargetTable following(TableId source) {
    TargetTable table = tables.of(source);
    return table != null && table.takesChanges() ? table : null;
  }
}
