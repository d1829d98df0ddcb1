package dev.lockstep.sink.schema;

import dev.lockstep.common.Refusal;
import dev.lockstep.common.TableRefusal;
import dev.lockstep.common.schema.Cascades;
import dev.lockstep.common.shape.Selection;
import dev.lockstep.common.shape.TableShape;
import dev.lockstep.common.stream.Message;
import dev.lockstep.common.stream.Selections;
import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.common.table.TableFilter;
import dev.lockstep.common.table.TableId;
import dev.lockstep.sink.tables.TargetTable;
import dev.lockstep.sink.tables.TargetTables;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Decides on the steps for one schema record, and changes nothing. It checks all of the record's
 * tables first, so a record that is refused creates and alters none. {@link TablePlanner} decides
 * on each table.
 */
final class RecordPlanner {
  private final SchemaContext context;
  private final TargetTables tables;
  private final TableFilter filter;
  private final Origin.SchemaRecord origin;
  private final Message.Schemas schemas;
  private final TargetNames names;

  /** The sink's selection after the record. */
  private final Selection seen;

  /** The patterns and filters of a new config that match nothing, or do not suit their table. */
  private final List<String> mistakes = new ArrayList<>();

  private final RecordSteps steps = new RecordSteps();

  RecordPlanner(SchemaContext context, Origin.SchemaRecord origin) {
    this.context = context;
    this.tables = context.tables();
    this.filter = context.selection().filter();
    this.origin = origin;
    this.schemas = origin.schemas();
    this.names = new TargetNames(context, origin.sourceUuid(), schemas.scope());
    this.seen = Selections.after(context.state().selected(), schemas, id -> tables.of(id) == null);
  }

  /** The tables that the plan has taken for unchanged without a look at the target. */
  List<TargetTable> uninspected() {
    return steps.uninspected;
  }

  /** The steps for a record that is passed over. It still shows what earlier renames have moved. */
  List<Step> passOver() {
    return select(seen, List.of());
  }

  /** Returns null if the record is too old, or too incomplete, to take tables by. */
  @Nullable List<Step> plan() {
    // Only a record of all tables shows a mistyped pattern, and only a current one has today's
    // names.
    if ((!seen.isAccepted() && !schemas.complete())
        || (!origin.current() && context.awaitsNewShape())) {
      return null;
    }
    mistakes.addAll(unmatchedPatterns());
    Selection selection = schemas.complete() && mistakes.isEmpty() ? seen.accepted() : seen;
    Set<TableId> listed = listedTables();
    List<TableDefinition> unwritten = unwrittenParents();
    Predicate<TableId> followed = followedParents(unwritten);
    List<WantedDefinition> wanted = wantedDefinitions(selection, listed, followed);
    requireNames(listed);
    TablePlanner planner = new TablePlanner(context, origin, selection, names, wanted, steps);
    if (!wanted.stream().allMatch(planner::plan) || (origin.isBacklog() && !mistakes.isEmpty())) {
      return null;
    } else if (!mistakes.isEmpty()) {
      throw new Refusal(String.join("\n", mistakes) + "\nNothing was written.");
    }
    unwritten.forEach(parent -> requireFollowable(parent, followed));
    context.destination().store().requireUnowned(listed.stream().map(context::targetOf).toList());
    context.schema().requireGrants(wanted.stream().map(WantedDefinition::target).toList());
    if (!steps.problems.isEmpty()) {
      return refusal(wanted);
    } else if (steps.awaitsCurrentRecord) {
      return null;
    }
    steps.encrypted.forEach(context.schema()::requireKeyring);
    if (!schemas.databases().isEmpty() && (schemas.complete() || context.state().catalogKnown())) {
      steps.databases.addAll(new DatabasePlanner(context, origin, listed).plan());
    }
    if (listed.isEmpty() && unwritten.isEmpty() && !schemas.complete()) {
      return select(selection, steps.databases);
    }
    List<Step> all = steps.inOrder();
    all.add(new Conclude(schemas, unwritten, listed, !steps.drops.isEmpty()));
    return select(selection, all);
  }

  private List<Step> select(Selection selection, List<Step> rest) {
    List<Step> all = new ArrayList<>(rest);
    if (schemas.complete() || context.followsSchema()) {
      all.add(0, new Step.Select(selection));
    }
    return all;
  }

  private List<String> unmatchedPatterns() {
    Map<TableId, List<String>> columns = new HashMap<>();
    schemas.unread().forEach(table -> columns.put(table, List.of()));
    schemas.definitions().forEach(table -> columns.put(table.id(), table.columnNames()));
    return seen.isAccepted() ? List.of() : seen.mistakes(columns);
  }

  /** The record's source tables that the sink takes, those that are set aside included. */
  private Set<TableId> listedTables() {
    boolean takesNew = schemas.complete() || context.state().catalogKnown();
    return Stream.concat(
            schemas.definitions().stream().map(TableDefinition::id),
            schemas.setAside().stream().map(Message.Schemas.SetAside::table))
        .filter(source -> filter.matches(source) && (takesNew || tables.of(source) != null))
        .collect(Collectors.toCollection(LinkedHashSet::new));
  }

  private void requireNames(Set<TableId> listed) {
    for (TableId source : listed) {
      names.requireFree(source);
      // A complete record also lists the table that now has this target name, unless it is gone.
      names.requireOneSource(
          source, holder -> schemas.complete() && !schemas.pending().contains(holder));
    }
  }

  /** Returns the tables that can be replicated, and plans to set the others aside. */
  private List<WantedDefinition> wantedDefinitions(
      Selection selection, Set<TableId> listed, Predicate<TableId> followed) {
    schemas.setAside().stream()
        .filter(aside -> listed.contains(aside.table()))
        .forEach(aside -> steps.setAside(aside.table(), aside.reason()));
    List<WantedDefinition> all = new ArrayList<>();
    for (Message.Schemas.Table table : schemas.tables()) {
      TableId source = table.definition().id();
      if (!listed.contains(source)) {
        continue;
      }
      try {
        WantedDefinition wanted = WantedDefinition.of(table, selection, names);
        String orphaned = Cascades.parentOutOfScope(wanted.projected(), followed);
        if (orphaned == null) {
          all.add(wanted);
        } else {
          steps.setAside(source, orphaned);
        }
      } catch (TableRefusal e) {
        steps.setAside(source, e.reason());
        if (isMistake(table.definition(), selection)) {
          mistakes.add(e.reason());
        }
      }
    }
    return WantedDefinition.parentsFirst(all);
  }

  /**
   * Whether a shape that does not suit the table is taken for a typing error. That is so only if a
   * new pattern or filter has changed this table's shape, and the table was not set aside already.
   */
  private boolean isMistake(TableDefinition table, Selection selection) {
    TargetTable held = tables.of(table.id());
    TableShape shape = selection.shape().of(table.id(), table.columnNames());
    return seen.withholdsAnew(table.id(), table.columnNames())
        && selection.obstacle(table.id()) == null
        && (held == null || !(held.progress().isSetAside() || held.shape().equals(shape)));
  }

  /**
   * The record's tables that the sink leaves out, and whose cascades reach one that it takes. Only
   * a sink with a stop point follows such parents.
   */
  private List<TableDefinition> unwrittenParents() {
    if (!context.config().stopPoint().isSet()) {
      return List.of();
    }
    Cascades cascades = new Cascades(schemas.definitions());
    return schemas.definitions().stream()
        .filter(table -> !filter.matches(table.id()))
        .filter(
            table ->
                staysUnwritten(table.id())
                    || cascades.descendants(table.id()).stream().anyMatch(filter::matches))
        .toList();
  }

  private boolean staysUnwritten(TableId source) {
    return context.config().stopPoint().isSet()
        && !schemas.complete()
        && tables.unwritten(source) != null;
  }

  /** Whether the sink sees the changes of a source table, and so can run its cascades. */
  private Predicate<TableId> followedParents(List<TableDefinition> unwritten) {
    Set<TableId> ids = unwritten.stream().map(TableDefinition::id).collect(Collectors.toSet());
    return parent -> filter.matches(parent) || ids.contains(parent) || staysUnwritten(parent);
  }

  private static void requireFollowable(TableDefinition parent, Predicate<TableId> followed) {
    String orphaned = Cascades.parentOutOfScope(parent, followed);
    if (orphaned != null) {
      throw new Refusal(
          "The cascades of %s, which this sink leaves out, can no longer be followed. Add its parents to table.include.list, and start the sink afresh. %s"
              .formatted(parent.id(), orphaned));
    }
  }

  /**
   * Offers {@code force} only if a table with rows is not the sink's. If there is any other problem
   * too, force would drop all tables, and the offer says so.
   */
  private List<Step> refusal(List<WantedDefinition> wanted) {
    String offer = "";
    if (!steps.inTheWay.isEmpty()) {
      boolean all = steps.problems.size() > steps.inTheWay.size();
      Map<TableId, @Nullable TableDefinition> dropped = new TreeMap<>();
      (all ? wanted : steps.inTheWay)
          .forEach(table -> dropped.put(table.target(), table.definition()));
      offer =
          "\n" + new Losses(context.schema()).forceOffer(dropped, all, context.config().force());
    }
    Refusal refusal = DefinitionCheck.withoutTriggers(context).refusal(steps.problems, offer);
    return List.of(new Step.Refuse(refusal, steps.expected));
  }
}
