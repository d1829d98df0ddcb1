package dev.lockstep.sink.schema;

import static java.util.Objects.requireNonNull;

import dev.lockstep.common.Refusal;
import dev.lockstep.common.shape.Selection;
import dev.lockstep.common.shape.TableShape;
import dev.lockstep.common.state.Force;
import dev.lockstep.common.state.TableState;
import dev.lockstep.common.table.ColumnFilter;
import dev.lockstep.common.table.ForeignKey;
import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.common.table.TableId;
import dev.lockstep.sink.config.SinkConfig;
import dev.lockstep.sink.destination.TargetSchema;
import dev.lockstep.sink.diff.Definitions;
import dev.lockstep.sink.diff.SchemaDiff;
import dev.lockstep.sink.tables.TargetTable;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Decides what a schema record calls for on each table, by comparing the wanted definition with the
 * stored one and with the target's. It adds to the record's steps, and changes nothing else.
 */
final class TablePlanner {
  /**
   * How many of a record's unchanged tables are compared with the target at once. The rest are
   * compared while changes flow.
   */
  private static final int MAX_INSPECTED = 50;

  /**
   * A table that exists on the target.
   *
   * @param held the sink's entry for its name; null if it has none
   * @param actual the target's definition, without the {@code ownColumns}
   */
  private record Found(
      WantedDefinition wanted,
      @Nullable TargetTable held,
      TableDefinition actual,
      List<String> ownColumns) {
    /** Whether the sink applies this very source table's changes to it. */
    boolean follows() {
      return held != null && held.takesChanges() && held.source().equals(wanted.source());
    }

    List<String> ownIndexes() {
      return OwnerParts.indexes(held, wanted.definition(), actual);
    }
  }

  private final SchemaContext context;
  private final TargetSchema schema;
  private final SinkConfig config;
  private final Origin.SchemaRecord origin;
  private final Selection selection;
  private final RecordSteps steps;
  private final DefinitionCheck check;
  private final TargetNames names;

  /** The record's foreign keys, by the tables that they refer to. */
  private final Map<TableId, List<ForeignKey>> keysByParent;

  /** The target tables that the record creates or alters. It is complete before any step runs. */
  private final Set<TableId> changing = new HashSet<>();

  private final Map<String, Set<TableId>> existing = new HashMap<>();
  private int unchanged;

  TablePlanner(
      SchemaContext context,
      Origin.SchemaRecord origin,
      Selection selection,
      TargetNames names,
      List<WantedDefinition> all,
      RecordSteps steps) {
    this.context = context;
    this.schema = context.schema();
    this.config = context.config();
    this.origin = origin;
    this.selection = selection;
    this.steps = steps;
    this.check = DefinitionCheck.withTriggers(context);
    this.names = names;
    this.keysByParent =
        all.stream()
            .flatMap(table -> table.definition().foreignKeys().stream())
            .collect(Collectors.groupingBy(ForeignKey::parent));
  }

  /**
   * Returns false if the record is too old to adopt this table or to refuse it as a cycle, since a
   * replication cycle may have been closed or opened meanwhile.
   */
  boolean plan(WantedDefinition wanted) {
    TargetTable entry = context.tables().at(wanted.target());
    TargetTable held = entry == null || entry.unwritten() ? null : entry;
    if (held != null && canInspectLater(wanted, held)) {
      steps.uninspected.add(held);
      keep(new Found(wanted, held, wanted.definition(), held.departures().ownColumns()));
      return true;
    }
    TableDefinition actual =
        mayExist(wanted.target(), held) ? schema.definition(wanted.target()) : null;
    if (actual == null && origin.schemas().earlyAt() != null) {
      // The backlog may create it.
      return true;
    }
    boolean foreign = isForeign(held);
    String cycle = names.cycleThrough(wanted, foreign && actual != null);
    if (foreign && origin.isBacklog() && (cycle != null || (adopts(held) && actual != null))) {
      return false;
    } else if (cycle != null) {
      String before =
          " This sink has written to the table before, so also move its offset to the topic's end.";
      throw new Refusal(foreign ? cycle : cycle + before);
    } else if (actual == null) {
      create(wanted, null);
    } else {
      planExisting(wanted, held, actual);
    }
    return true;
  }

  /** One listing of a database spares a new sink a failed query for each of its tables. */
  private boolean mayExist(TableId target, @Nullable TargetTable held) {
    return held != null
        || !origin.schemas().complete()
        || existing
            .computeIfAbsent(target.database(), name -> Set.copyOf(schema.tables(name)))
            .contains(target);
  }

  private boolean canInspectLater(WantedDefinition wanted, TargetTable held) {
    return isUnchanged(wanted, held)
        && held.shape().equals(wanted.mapping().shape())
        && names.cycleThrough(wanted, false) == null
        && ++unchanged > MAX_INSPECTED;
  }

  /** Whether a schema record has confirmed this very definition already. */
  private static boolean isUnchanged(WantedDefinition wanted, TargetTable held) {
    return held.takesChanges()
        && held.source().equals(wanted.source())
        && held.confirmed()
        && !held.departures().altering()
        && wanted.definition().equals(held.definition());
  }

  /**
   * The config keeps {@code rejoin} for good, but it is meant only for the tables that the sink has
   * claimed or is still taking. One that comes into its lists later may be the owner's.
   */
  private boolean adopts(@Nullable TargetTable held) {
    if (!config.rejoins()) {
      return config.adopts();
    }
    Collection<TargetTable> all = context.tables().all();
    return held != null
        || all.isEmpty()
        || all.stream().anyMatch(table -> table.state() == TableState.COPYING);
  }

  private static boolean isForeign(@Nullable TargetTable held) {
    return held == null || held.definition() == null || !held.replicated();
  }

  private void planExisting(
      WantedDefinition wanted, @Nullable TargetTable held, TableDefinition actual) {
    ColumnFilter onSource = origin.schemas().scope().excludedColumns();
    Predicate<String> withheld =
        name ->
            selection.columns().excludes(wanted.source(), name)
                || onSource.excludes(wanted.source(), name);
    List<String> own = OwnerParts.columns(held, wanted.definition(), actual, withheld);
    String keyless = OwnerParts.obstacle(wanted.definition(), actual, own);
    Found table = new Found(wanted, held, Definitions.withoutColumns(actual, own), own);
    if (keyless != null) {
      steps.setAside(wanted.source(), keyless);
    } else if (held == null || held.definition() == null) {
      planForeign(table);
    } else if (getsNewShape(table, held)) {
      claim(wanted, own, false);
      alter(table, Alter.Reach.NEW_SHAPE);
      follow(table, true, true);
    } else {
      planKnown(table, held);
    }
  }

  /** Plans a table of which the sink has stored no definition. */
  private void planForeign(Found table) {
    WantedDefinition wanted = table.wanted();
    Optional<String> problem = check.problemWith(wanted.definition(), table.actual());
    boolean inTheWay = !adopts(table.held()) && schema.hasRows(wanted.target());
    if (problem.isEmpty() && !inTheWay) {
      keep(table);
    } else if (isUnfinished(table)) {
      rebuild(table);
    } else if (config.rejoins()
        && adopts(table.held())
        && wanted.lostColumns(table.actual()).isEmpty()) {
      claim(wanted, table.ownColumns(), true);
      alter(table, Alter.Reach.NEW_COLUMNS);
      follow(table, schema.hasRows(wanted.target()), true);
    } else if (config.force() && context.state().force() != Force.SPENT) {
      steps.awaitsCurrentRecord |=
          context.state().force() == Force.ARMED
              && (origin.isBacklog() || origin.schemas().earlyAt() != null);
      steps.drops.add(drop(wanted, true));
      create(wanted, table);
    } else if (inTheWay) {
      steps.inTheWay.add(wanted);
      steps.problems.add(
          "Target table %s has rows, and this sink has no checkpoint for it. Nothing was written. Check that database.hostname is the right server. If the table is a copy of the source's, set existing.tables=adopt: the sink then replaces the rows that differ, and saves them in displaced_rows. Otherwise exclude the table, set database.rename, or move the table aside with RENAME TABLE, and restart the task."
              .formatted(wanted.target()));
    } else {
      steps.problems.add(problem.orElseThrow());
    }
  }

  /** Whether the sink has created the table, and has crashed before it stored the definition. */
  private boolean isUnfinished(Found table) {
    TargetTable held = table.held();
    return held != null && held.departures().altering() && !schema.hasRows(table.wanted().target());
  }

  /** Whether the sink's own table is to hold other columns or rows of the same source table. */
  private boolean getsNewShape(Found table, TargetTable held) {
    TableShape shape = table.wanted().mapping().shape();
    return held.replicated()
        && held.source().equals(table.wanted().source())
        && (context.hasNewShape()
            ? !held.shape().equals(shape)
            : held.takesChanges() && !Objects.equals(held.shape().filter(), shape.filter()))
        && check.changeByOwner(held, table.actual()).isEmpty();
  }

  /** Plans a table whose definition the sink has stored. */
  private void planKnown(Found table, TargetTable held) {
    TableDefinition wanted = table.wanted().definition();
    Optional<String> problem = check.problemWith(wanted, table.actual());
    if (problem.isEmpty()) {
      keep(table);
      return;
    }
    // If the target's table is as the sink left it, the difference comes from source DDL that the
    // sink missed or could not replay.
    SchemaDiff diff =
        aligns(table) ? new SchemaDiff(wanted, table.actual(), table.ownIndexes(), null) : null;
    boolean bySource =
        check.changeByOwner(held, table.actual()).isEmpty()
            && (diff == null || !diff.clashesWithOwner());
    boolean keepsRows = table.follows() && !held.departures().altering();
    if (bySource && diff != null && diff.canAlign(keepsRows)) {
      keep(table);
    } else if (bySource && !(table.follows() && held.confirmed())) {
      replaceColumns(table, held);
    } else {
      steps.expected.put(held, wanted);
      steps.problems.add(problem.get());
    }
  }

  /** Keys are left alone while indexes are deferred, and if the definition is confirmed already. */
  private static boolean aligns(Found table) {
    TargetTable held = table.held();
    return held == null || !(held.departures().unindexed() || isUnchanged(table.wanted(), held));
  }

  /** Keeps the table's columns. If the sink has not been following it, its rows are replaced. */
  private void keep(Found table) {
    WantedDefinition wanted = table.wanted();
    claim(wanted, table.ownColumns(), false);
    if (aligns(table)) {
      alter(table, Alter.Reach.KEYS);
    }
    if (table.follows()) {
      follow(table, false, !wanted.mapping().shape().equals(requireNonNull(table.held()).shape()));
    } else {
      boolean compares =
          origin.schemas().onRequest() || (adopts(table.held()) && isForeign(table.held()));
      // A rejoining table may be empty because its own commits have deleted its rows.
      boolean rejoins = compares && config.rejoins() && origin.schemas().earlyAt() != null;
      follow(table, rejoins || (compares && schema.hasRows(wanted.target())), true);
      if (rejoins) {
        steps.builds.add(new Step.Rejoin(wanted.source()));
      }
    }
  }

  /**
   * Rebuilds a table whose columns have changed on the source. It is altered in place if a rebuild
   * would lose the owner's columns, or rows that may exist nowhere else and that an ALTER keeps.
   */
  private void replaceColumns(Found table, TargetTable held) {
    WantedDefinition wanted = table.wanted();
    if (!table.ownColumns().isEmpty()
        || (held.progress().mayHoldOwnRows()
            && wanted.lostColumns(table.actual()).isEmpty()
            && schema.hasRows(wanted.target()))) {
      claim(wanted, table.ownColumns(), true);
      alter(table, Alter.Reach.NEW_COLUMNS);
      follow(table, false, true);
    } else {
      rebuild(table);
    }
  }

  private void rebuild(Found table) {
    WantedDefinition wanted = table.wanted();
    steps.preparations.add(new Step.TryCreating(wanted.source(), wanted.definition(), changing));
    steps.preparations.add(new Step.SaveRows(wanted.source()));
    steps.drops.add(drop(wanted, false));
    create(wanted, table);
  }

  private void claim(WantedDefinition wanted, List<String> ownColumns, boolean stops) {
    steps.claims.add(new Step.Claim(wanted.source(), wanted, ownColumns, stops));
  }

  /** {@code replaced} is the table of this name that is dropped first; null if there is none. */
  private void create(WantedDefinition wanted, @Nullable Found replaced) {
    TableDefinition definition = wanted.definition();
    claim(wanted, List.of(), true);
    changing.add(wanted.target());
    boolean unindexed =
        DeferredIndexes.chosen(
            config.deferIndexes(),
            definition,
            wanted.described().estimatedRows(),
            keysOnto(wanted.target()));
    List<String> ownIndexes = replaced == null ? List.of() : replaced.ownIndexes();
    steps.intents.add(new Step.IntendCreate(wanted.source(), ownIndexes, unindexed));
    if (Definitions.isEncrypted(definition)) {
      steps.encrypted.add(wanted.target());
    }
    steps.builds.add(new Step.Create(wanted.source(), wanted));
    steps.builds.add(new Follow(wanted.source(), wanted, origin, false, false, replaced != null));
  }

  /** The foreign keys that refer to the table, in the record or in the tables that the sink has. */
  private List<ForeignKey> keysOnto(TableId parent) {
    Stream<ForeignKey> held =
        context.tables().childrenOf(Set.of(parent)).stream()
            .flatMap(child -> requireNonNull(child.definition()).foreignKeys().stream())
            .filter(key -> key.parent().equals(parent));
    return Stream.concat(keysByParent.getOrDefault(parent, List.of()).stream(), held).toList();
  }

  private void alter(Found table, Alter.Reach reach) {
    WantedDefinition wanted = table.wanted();
    TargetTable held = table.held();
    List<String> lost = reach == Alter.Reach.KEYS ? List.of() : wanted.lostColumns(table.actual());
    if (!lost.isEmpty()) {
      steps.preparations.add(new Step.SaveRows(wanted.source()));
    }
    boolean keepsOptions = table.follows() && reach != Alter.Reach.NEW_COLUMNS;
    changing.add(wanted.target());
    steps.builds.add(
        new Alter(
            wanted.source(),
            wanted.definition(),
            reach,
            table.ownIndexes(),
            held == null || keepsOptions ? null : held.definition(),
            lost,
            table.ownColumns().isEmpty() ? lateRebuild(wanted) : List.of()));
  }

  /** The steps that rebuild a table after its ALTER has failed. */
  private static List<Step> lateRebuild(WantedDefinition wanted) {
    return List.of(
        new Step.TryCreating(wanted.source(), wanted.definition(), Set.of()),
        new Step.SaveRows(wanted.source()),
        new Step.Claim(wanted.source(), wanted, List.of(), true),
        new Step.Commit(),
        drop(wanted, false),
        new Step.Create(wanted.source(), wanted));
  }

  private void follow(Found table, boolean reconciles, boolean withholdsAnew) {
    WantedDefinition wanted = table.wanted();
    boolean encrypts =
        Definitions.isEncrypted(wanted.definition()) && !Definitions.isEncrypted(table.actual());
    if (encrypts) {
      steps.encrypted.add(wanted.target());
    }
    steps.builds.add(
        new Follow(wanted.source(), wanted, origin, encrypts, reconciles, withholdsAnew));
  }

  private static Step drop(WantedDefinition wanted, boolean forced) {
    return new Step.Drop(wanted.source(), wanted.target(), wanted.definition(), forced);
  }
}
