package dev.lockstep.sink.schema;

import static java.util.Objects.requireNonNull;

import dev.lockstep.common.Refusal;
import dev.lockstep.common.TableRefusal;
import dev.lockstep.common.schema.Cascades;
import dev.lockstep.common.shape.Selection;
import dev.lockstep.common.stream.Message;
import dev.lockstep.common.table.KeyShape;
import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.common.table.TableId;
import dev.lockstep.sink.config.DdlApproval;
import dev.lockstep.sink.config.SinkConfig;
import dev.lockstep.sink.config.TableSelection;
import dev.lockstep.sink.destination.Destination;
import dev.lockstep.sink.destination.StateStore;
import dev.lockstep.sink.destination.TargetSchema;
import dev.lockstep.sink.diff.Alignment;
import dev.lockstep.sink.diff.Definitions;
import dev.lockstep.sink.schema.TablePlan.Action;
import dev.lockstep.sink.state.Committer;
import dev.lockstep.sink.state.Force;
import dev.lockstep.sink.state.SinkState;
import dev.lockstep.sink.tables.Mapping;
import dev.lockstep.sink.tables.TargetTable;
import dev.lockstep.sink.tables.TargetTables;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Decides what a schema record calls for on each table, or refuses the record. It runs no DDL. */
final class SchemaPlanner {

  /**
   * How many of a record's unchanged tables are compared with the target at once. The rest are
   * compared while changes flow.
   */
  private static final int MAX_INSPECTED = 50;

  /** What a record calls for, on the tables that this sink takes. */
  record Plans(
      List<TablePlan> tables,
      List<Message.Schemas.SetAside> setAside,
      List<TableDefinition> unwritten,
      List<TargetTable> uninspected) {}

  private final TargetSchema schema;
  private final StateStore store;
  private final SinkState state;
  private final Committer committer;
  private final TargetTables tables;
  private final TableSelection selection;
  private final TargetNames names;

  private final DefinitionCheck check;
  private final boolean force;
  private final boolean adopts;
  private final boolean stops;
  private final DdlApproval approval;
  private final Losses losses;
  private final long currentFrom;

  SchemaPlanner(
      Destination destination,
      SinkState state,
      Committer committer,
      SinkConfig config,
      DefinitionCheck check,
      long currentFrom) {
    this.schema = destination.schema();
    this.store = destination.store();
    this.state = state;
    this.committer = committer;
    this.tables = state.tables();
    this.selection = config.selection().on(schema.nameCase());
    this.names = new TargetNames(selection.rename(), tables, config.stateDatabase());

    this.check = check;
    this.force = config.force();
    this.adopts = config.adopts();
    this.stops = config.stopPoint().isSet();
    this.approval = config.ddlApproval();
    this.losses = new Losses(schema);
    this.currentFrom = currentFrom;
  }

  /**
   * Returns null if the record was written before this attempt began, and would refuse as a cycle,
   * adopt, or drop by {@code force}, a table that is not the sink's. Such a decision needs a
   * current record, since a replication cycle may have been closed or opened meanwhile.
   */
  @Nullable Plans plan(Message.Schemas schemas, Selection seen, long offset, String sourceUuid)
      throws InterruptedException {
    if ((!seen.isAccepted() && !schemas.complete())
        || (offset < currentFrom && TableShapes.awaitsNewShape(state, selection))) {
      // Only a record of all tables shows a mistyped pattern, and only a current one has today's
      // names.
      return null;
    }
    String targetUuid = schema.serverUuid();
    boolean sameServer = sourceUuid.equals(targetUuid);
    CycleCheck cycles = new CycleCheck(targetUuid, schema.nameCase());
    boolean backlog = offset < currentFrom && schemas.earlyAt() == null;
    List<TableDefinition> unwritten = stops ? unwrittenParents(schemas) : List.of();
    Set<TableId> followed = unwritten.stream().map(TableDefinition::id).collect(Collectors.toSet());
    Predicate<TableId> known =
        parent ->
            selection.filter().matches(parent)
                || followed.contains(parent)
                || (stops && !schemas.complete() && tables.unwritten(parent) != null);
    boolean newShape = !Objects.equals(state.shape(), selection.shape().signature());
    List<String> misfits = new ArrayList<>(mistakes(schemas, seen));
    Predicate<TableId> isGone = holder -> schemas.complete() && !schemas.pending().contains(holder);
    List<TablePlan> plans = new ArrayList<>();
    List<TargetTable> uninspected = new ArrayList<>();
    int unchanged = 0;
    List<String> problems = new ArrayList<>();
    Map<TableId, TableId> sources = new HashMap<>();
    List<Message.Schemas.SetAside> setAside = new ArrayList<>(schemas.setAside());
    setAside.removeIf(table -> !takes(schemas, table.table()));
    for (Message.Schemas.Table table : schemas.tables()) {
      TableId source = table.definition().id();
      if (!takes(schemas, source)) {
        continue;
      }
      TableDefinition projected;
      try {
        projected = TableShapes.project(seen, table.definition());
      } catch (TableRefusal e) {
        setAside.add(new Message.Schemas.SetAside(source, e.reason()));
        if (newShape && seen.obstacle(source) == null && isReshaped(source, table, seen)) {
          misfits.add(e.reason());
        }
        continue;
      }
      Mapping mapping = TableShapes.mappingOf(seen, table);
      String orphaned = Cascades.parentOutOfScope(projected, known);
      if (orphaned != null) {
        setAside.add(new Message.Schemas.SetAside(source, orphaned));
        continue;
      }
      TableDefinition wanted = Definitions.renamed(projected, selection.rename());
      names.requireFreeName(wanted.id(), sameServer ? schemas.scope() : null);
      // A complete record also lists the table that now has this target name, unless it is gone.
      names.requireOneSource(source, sources, isGone);
      TargetTable held = heldAt(wanted.id());
      if (held != null
          && isUnchanged(held, source, wanted)
          && held.shape().equals(mapping.shape())
          && cycles.objection(table, wanted.id(), false) == null
          && ++unchanged > MAX_INSPECTED) {
        uninspected.add(held);
        plans.add(
            new TablePlan(
                table, wanted, wanted, Action.KEEP, null, mapping, held.departures().ownColumns()));
        continue;
      }
      TableDefinition actual = schema.definition(wanted.id());
      if (actual == null && schemas.earlyAt() != null) {
        // The backlog may create it.
        continue;
      }
      boolean foreign = held == null || held.definition() == null || !held.replicated();
      String cycle = cycles.objection(table, wanted.id(), foreign && actual != null);
      if (foreign && backlog && (cycle != null || (adopts && actual != null))) {
        return null;
      } else if (cycle != null) {
        throw new Refusal(
            foreign
                ? cycle
                : cycle
                    + " This sink has written to the table before, so also move its offset to the"
                    + " topic's end.");
      }
      List<String> own =
          actual == null
              ? List.of()
              : ownColumns(
                  held,
                  wanted,
                  actual,
                  name ->
                      seen.columns().excludes(source, name)
                          || schemas.scope().excludedColumns().excludes(source, name));
      String keyless = actual == null ? null : OwnColumns.obstacle(wanted, actual, own);
      if (keyless != null) {
        setAside.add(new Message.Schemas.SetAside(source, keyless));
        continue;
      }
      actual = actual == null ? null : Definitions.withoutColumns(actual, own);
      Alignment alignment = actual == null ? null : alignment(held, source, wanted, actual);
      boolean reshapes =
          held != null
              && actual != null
              && held.definition() != null
              && held.replicated()
              && held.source().equals(source)
              && (newShape
                  ? !held.shape().equals(mapping.shape())
                  : held.takesChanges()
                      && !Objects.equals(held.shape().filter(), mapping.shape().filter()))
              && check.changeByOwner(held, actual).isEmpty();
      Action action =
          reshapes ? Action.RESHAPE : decide(source, wanted, actual, alignment, problems);
      if (action == Action.REBUILD
          && (!own.isEmpty()
              || (requireNonNull(held).progress().mayHoldOwnRows()
                  && TablePlan.lostColumns(wanted, requireNonNull(actual), mapping).isEmpty()
                  && schema.hasRows(wanted.id())))) {
        action = Action.REDEFINE;
      }
      boolean reconciles =
          action == Action.ADOPT
              && (schemas.onRequest() || (foreign && adopts))
              && schema.hasRows(wanted.id());
      plans.add(
          new TablePlan(
              table,
              wanted,
              actual,
              reconciles ? Action.RECONCILE : action,
              alignment,
              mapping,
              own));
    }
    // What does not suit a new shape is taken for a typing error. Later it only sets a table aside.
    if (!misfits.isEmpty()) {
      if (backlog) {
        return null;
      }
      throw new Refusal(String.join("\n", misfits) + "\nNothing was written.");
    }
    for (TableDefinition parent : unwritten) {
      String orphaned = Cascades.parentOutOfScope(parent, known);
      if (orphaned != null) {
        throw new Refusal(
            "The cascades of %s, which this sink leaves out, can no longer be followed. Add its parents to table.include.list, and start the sink afresh. %s"
                .formatted(parent.id(), orphaned));
      }
    }
    for (Message.Schemas.SetAside table : setAside) {
      names.requireFreeName(
          selection.rename().apply(table.table()), sameServer ? schemas.scope() : null);
      names.requireOneSource(table.table(), sources, isGone);
    }
    store.requireUnowned(sources.keySet());
    schema.requireGrants(plans.stream().map(plan -> plan.wanted().id()).toList());
    if (!problems.isEmpty()) {
      if (state.changed()) {
        committer.commit();
      }
      check.refuse(problems, forceOffer(plans, problems.size()));
    }
    if ((backlog || schemas.earlyAt() != null)
        && state.force() == Force.ARMED
        && !TablePlan.with(plans, Action.FORCE).isEmpty()) {
      return null;
    }
    for (TablePlan plan : plans) {
      if (plan.encrypts()) {
        schema.requireKeyring(plan.wanted().id());
      }
    }
    String destroyed = approval.holdsRebuild(offset) ? losses.ofPlans(plans) : "";
    if (!destroyed.isEmpty()) {
      throw DdlApproval.rebuildRefusal(offset, destroyed);
    }
    return new Plans(plans, setAside, unwritten, uninspected);
  }

  /** Whether a schema record has confirmed this very definition already. */
  private static boolean isUnchanged(TargetTable table, TableId source, TableDefinition wanted) {
    return table.takesChanges()
        && table.source().equals(source)
        && table.confirmed()
        && !table.departures().altering()
        && wanted.equals(table.definition());
  }

  /** The typing errors among the new patterns and filters, by a record of all tables. */
  static List<String> mistakes(Message.Schemas schemas, Selection seen) {
    Map<TableId, List<String>> columns = new HashMap<>();
    schemas.unread().forEach(table -> columns.put(table, List.of()));
    schemas
        .tables()
        .forEach(table -> columns.put(table.definition().id(), table.definition().columnNames()));
    return seen.isAccepted() ? List.of() : seen.mistakes(columns);
  }

  /** False for a table that was set aside in the earlier shape already, or that keeps its shape. */
  private boolean isReshaped(TableId source, Message.Schemas.Table table, Selection seen) {
    TargetTable held = tables.of(source);
    return held == null
        || !(held.progress().isSetAside()
            || held.shape().equals(TableShapes.mappingOf(seen, table).shape()));
  }

  /**
   * A column that the source has, or that is excluded, is the owner's only if that was known
   * before.
   */
  private List<String> ownColumns(
      @Nullable TargetTable held,
      TableDefinition wanted,
      TableDefinition actual,
      Predicate<String> withheld) {
    boolean known = held != null && held.definition() != null;
    List<String> extra =
        held != null && known
            ? OwnColumns.of(held, actual)
            : Definitions.optionalExtraColumns(wanted, actual);
    return extra.stream()
        .filter(
            name ->
                (held != null && held.departures().ownColumns().contains(name))
                    || (wanted.columnNames().stream().noneMatch(name::equalsIgnoreCase)
                        && (known || !withheld.test(name))))
        .toList();
  }

  /** The record's tables that the sink leaves out, and whose cascades reach one that it takes. */
  private List<TableDefinition> unwrittenParents(Message.Schemas schemas) {
    List<TableDefinition> all =
        schemas.tables().stream().map(Message.Schemas.Table::definition).toList();
    Cascades cascades = new Cascades(all);
    return all.stream()
        .filter(table -> !selection.filter().matches(table.id()))
        .filter(
            table ->
                (!schemas.complete() && tables.unwritten(table.id()) != null)
                    || cascades.descendants(table.id()).stream()
                        .anyMatch(selection.filter()::matches))
        .toList();
  }

  private @Nullable TargetTable heldAt(TableId target) {
    TargetTable table = tables.at(target);
    return table == null || table.unwritten() ? null : table;
  }

  private boolean takes(Message.Schemas schemas, TableId source) {
    return selection.filter().matches(source)
        && (schemas.complete() || state.catalogKnown() || tables.of(source) != null);
  }

  /**
   * Null if the table's indexes are deferred, or if nothing has changed since a schema record
   * confirmed it.
   */
  private static @Nullable Alignment alignment(
      @Nullable TargetTable table, TableId source, TableDefinition wanted, TableDefinition actual) {
    boolean following = table != null && table.takesChanges() && table.source().equals(source);
    if (table != null && (table.departures().unindexed() || isUnchanged(table, source, wanted))) {
      return null;
    }
    return new Alignment(
        wanted,
        OwnerIndexes.of(table, wanted, actual),
        table == null || following ? null : table.definition());
  }

  /**
   * Offers {@code force} only if a table with rows is not the sink's. If there is any other problem
   * too, force would drop all tables, and the offer says so.
   */
  private String forceOffer(List<TablePlan> plans, int problems) {
    List<TablePlan> foreign = TablePlan.with(plans, Action.REFUSE);
    boolean all = problems > foreign.size();
    return foreign.isEmpty()
        ? ""
        : "\n" + losses.forceOffer(TablePlan.definitions(all ? plans : foreign), all, force);
  }

  private Action decide(
      TableId source,
      TableDefinition wanted,
      @Nullable TableDefinition actual,
      @Nullable Alignment alignment,
      List<String> problems) {
    if (actual == null) {
      return Action.CREATE;
    }
    TargetTable table = heldAt(wanted.id());
    TableDefinition known = table == null ? null : table.definition();
    Optional<String> problem = check.problemWith(wanted, actual);
    if (table == null || known == null) {
      return decideForeign(wanted.id(), problem.orElse(null), problems);
    }
    boolean following = table.takesChanges() && table.source().equals(source);
    if (problem.isEmpty()) {
      return following ? Action.KEEP : Action.ADOPT;
    }
    // If the target table is as the sink left it, the difference comes from source DDL that the
    // sink missed or could not replay.
    if (check.changeByOwner(table, actual).isEmpty()
        && (alignment == null || !alignment.clashesWithOwner(actual))) {
      if (alignment != null
          && alignment.suffices(actual, following && !table.departures().altering())) {
        return following ? Action.KEEP : Action.ADOPT;
      } else if (!following || !table.confirmed()) {
        return Action.REBUILD;
      }
    }
    // Store the source's definition now, so that checkUnchanged passes at the next start once the
    // operator has run the ALTER.
    tables.define(table, wanted, true);
    table.editProgress().redefined(!KeyShape.of(known).equals(KeyShape.of(wanted)));
    problems.add(problem.get());
    return Action.KEEP;
  }

  private Action decideForeign(TableId table, @Nullable String problem, List<String> problems) {
    boolean hasRows = schema.hasRows(table);
    if (problem == null && (adopts || !hasRows)) {
      return Action.ADOPT;
    } else if (force && state.force() != Force.SPENT) {
      return Action.FORCE;
    }
    boolean inTheWay = hasRows && !adopts;
    problems.add(
        inTheWay
            ? "Target table %s has rows, and this sink has no checkpoint for it. Nothing was written. Check that database.hostname is the right server. If the table is a copy of the source's, set existing.tables=adopt: the sink then replaces the rows that differ, and saves them in displaced_rows. Otherwise exclude the table, set database.rename, or move the table aside with RENAME TABLE, and restart the task."
                .formatted(table)
            : requireNonNull(problem));
    return inTheWay ? Action.REFUSE : Action.KEEP;
  }
}
