package dev.lockstep.common.shape;

import static java.util.Objects.requireNonNull;

import dev.lockstep.common.TableRefusal;
import dev.lockstep.common.ddl.LoggedStatement;
import dev.lockstep.common.ddl.Statement;
import dev.lockstep.common.ddl.Statements;
import dev.lockstep.common.schema.ColumnClause;
import dev.lockstep.common.schema.CreateTableParser;
import dev.lockstep.common.shape.ColumnEdits.Edited;
import dev.lockstep.common.shape.Doubts.Known;
import dev.lockstep.common.table.ColumnFilter;
import dev.lockstep.common.table.ColumnId;
import dev.lockstep.common.table.Names;
import dev.lockstep.common.table.ShadowTables;
import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.common.table.TableFilter;
import dev.lockstep.common.table.TableId;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The tables, columns and rows that a connector takes, at one point of the stream. The source, the
 * sink and the publisher all choose by it. It is immutable: each change of the schema gives the
 * next one, which the connector stores together with its position.
 *
 * <p>It fails closed. A column that appears later is <em>in doubt</em>, and is withheld, if it has
 * the name of a withheld column, or may come from one by a rename or an expression. A table that
 * appears with a filtering column, or loses its filter, is in doubt too, and is set aside. A doubt
 * lasts until a setting decides it.
 */
public final class Selection {
  private final Predicate<TableId> tables;
  private final Shape configured;
  private final List<String> matched;
  private final DoubtTracker tracker;
  private final Shape shape;

  private Selection(
      Predicate<TableId> tables, Shape configured, List<String> matched, DoubtTracker tracker) {
    this.tables = tables;
    this.configured = configured;
    this.matched = matched;
    this.tracker = tracker;
    this.shape =
        new Shape(
            configured
                .columns()
                .excluding(
                    tracker.known().all().stream()
                        .flatMap(this::undecided)
                        .map(ColumnId::pattern)
                        .toList()),
            configured.rows());
  }

  /** {@code stored} is what an earlier selection has {@linkplain #doubts remembered}, if any. */
  public static Selection of(Predicate<TableId> tables, Shape configured, @Nullable Doubts stored) {
    Doubts doubts = stored == null || configured.equals(Shape.WHOLE) ? Doubts.NONE : stored;
    Selection loaded =
        new Selection(
            tables,
            configured,
            doubts.matched(),
            new DoubtTracker(configured, new KnownTables(configured, doubts), 0));
    return loaded.isAccepted() ? loaded.accepted() : loaded;
  }

  /** What the connector must store; null if it withholds nothing. */
  public @Nullable Doubts doubts() {
    return isWhole() ? null : tracker.known().stored(matched);
  }

  /** Whether it takes all columns and rows of its tables. */
  public boolean isWhole() {
    return configured.equals(Shape.WHOLE);
  }

  /** Whether it has seen all tables once. Until then, none can be told to have appeared later. */
  public boolean hasBaseline() {
    return tracker.known().hasBaseline();
  }

  public boolean takes(TableId table) {
    return tables.test(table);
  }

  /** The configured shape, with the columns in doubt among the excluded. */
  public Shape shape() {
    return shape;
  }

  public ColumnFilter columns() {
    return shape.columns();
  }

  /** The table's columns in lower case, as far as they are known. */
  public List<String> knownColumns(TableId table) {
    return tracker.known().get(table).columns();
  }

  /**
   * The definition without what is withheld. Throws {@link TableRefusal} if the table is in doubt,
   * or cannot be kept exact in this shape.
   */
  public TableDefinition project(TableDefinition table) {
    String obstacle = obstacle(table.id());
    if (obstacle != null) {
      throw new TableRefusal(obstacle);
    }
    try {
      return Projection.of(table, columns(), shape.filterOf(table.id(), table.columnNames()));
    } catch (TableRefusal e) {
      String doubts = explained(table.id());
      throw doubts == null
          ? e
          : new TableRefusal(e.reason() + " " + doubts + " " + howToTake(table.id()));
    }
  }

  /** Why the table is in doubt and must be set aside; null if it is not. */
  public @Nullable String obstacle(TableId id) {
    Known table = tracker.known().get(id);
    Condition filter = shape.filterOf(id, table.columns());
    Shape.Rows entry = shape.entryOf(id);
    if (table.ofRows() != null
        && (entry == null || entry.condition() != null)
        && table.ofRows().filter().equals(filter == null ? "" : filter.canonical())) {
      return "Table %1$s has come to have a column %2$s, or has lost its filter on that column, so it may hold rows that row.filter is meant to keep out. Give it a filter of its own there, or take all of its rows with the entry '%1$s: TRUE', or add it to table.exclude.list."
          .formatted(id, Names.quote(table.ofRows().column()));
    }
    return table.ofValues() != null && undecided(table).findAny().isPresent()
        ? "The stream has begun anew, so it is not known whether this table came later than the"
            + " column lists. "
            + remark(id)
        : null;
  }

  /** Which of the table's columns are withheld because they are in doubt; null if none is. */
  public @Nullable String remark(TableId id) {
    String doubts = explained(id);
    return doubts == null
        ? null
        : "%s To keep that so, add %s to column.exclude.list. %s"
            .formatted(
                doubts,
                undecided(tracker.known().get(id))
                    .map(ColumnId::pattern)
                    .collect(Collectors.joining(", ")),
                howToTake(id));
  }

  private @Nullable String explained(TableId id) {
    Known table = tracker.known().get(id);
    String doubts =
        undecided(table)
            .map(
                column ->
                    "Column %s is withheld, since it may hold the values of %s."
                        .formatted(column, doubtOf(column).origin()))
            .collect(Collectors.joining(" "));
    return doubts.isEmpty() ? null : doubts;
  }

  private String howToTake(TableId id) {
    Stream<String> others =
        configured.columns().restricts(id)
            ? Stream.empty()
            : Stream.of(TableFilter.patternOf(id) + "\\..*");
    // A pattern that was there before the doubt decides nothing, so it must be spelled anew.
    Stream<String> own =
        undecided(tracker.known().get(id))
            .map(
                column ->
                    doubtOf(column).despite().contains(column.pattern())
                        ? "(" + column.pattern() + ")"
                        : column.pattern());
    return "To take the values, add %s to column.include.list."
        .formatted(Stream.concat(others, own).collect(Collectors.joining(", ")));
  }

  private Doubts.Doubt doubtOf(ColumnId column) {
    return requireNonNull(tracker.known().get(column.table()).doubtful().get(column.name()));
  }

  private Stream<ColumnId> undecided(Known table) {
    return table.doubtful().keySet().stream()
        .map(name -> new ColumnId(table.id(), name))
        .filter(column -> !configured.columns().excludes(table.id(), column.name()))
        .filter(column -> !tracker.known().isDecided(column, doubtOf(column)));
  }

  /** Whether the statement names a table that is taken or watched, or a shadow of one. */
  public boolean isConcernedBy(Statement.TableDdl ddl) {
    return ddl.tables().stream()
        .flatMap(table -> ShadowTables.withOriginals(table).stream())
        .anyMatch(table -> takes(table) || !knownColumns(table).isEmpty());
  }

  /**
   * The selection after a statement, whether or not it takes the tables that the statement names.
   */
  public Selection after(LoggedStatement logged) {
    Statement statement = isWhole() ? null : Statements.classify(logged);
    if (statement instanceof Statement.DropDatabase drop) {
      return changed(
          next -> next.known().forget(table -> table.database().equals(drop.database())));
    }
    return statement instanceof Statement.TableDdl ddl
            && ddl.kind() != Statement.TableDdl.Kind.TRUNCATE
        ? changed(next -> next.follow(logged, ddl))
        : this;
  }

  /**
   * The selection after a table's rows were seen to have these columns. If no statement accounts
   * for a new one, it may be computed from a withheld one.
   */
  public Selection seeing(TableId table, List<String> columns) {
    List<String> names = folded(columns);
    Known known = tracker.known().get(table);
    return known.complete() && known.columns().equals(names)
        ? this
        : changed(next -> next.observe(table, names.stream().map(Edited::kept).toList(), false));
  }

  /** The selection after these tables were seen to have these definitions. */
  public Selection seeing(Collection<TableDefinition> definitions) {
    return changed(
        next -> {
          definitions.forEach(table -> next.known().learn(table.id(), folded(table.columnNames())));
          definitions.forEach(table -> next.observe(table.id(), edited(table), true));
        });
  }

  /**
   * The selection after a list of all tables was seen, so that a table which it lacks has vanished.
   *
   * @param unread whether a table may exist although its definition is not given
   * @param isNew whether the connector has not seen a table of this name before
   */
  public Selection seeingAll(
      Collection<TableDefinition> definitions,
      Predicate<TableId> unread,
      Predicate<TableId> isNew) {
    return changed(
        next -> {
          Map<TableId, List<Edited>> now = new LinkedHashMap<>();
          for (TableDefinition table : definitions) {
            next.known().learn(table.id(), folded(table.columnNames()));
            now.put(table.id(), edited(table));
          }
          next.observeAll(now, unread, isNew);
        });
  }

  /**
   * For a connector that has these tables already, and whose lists are new or whose release stored
   * no doubts. {@code all} says that it takes no other tables.
   */
  public Selection assuming(Map<TableId, List<String>> columns, boolean all) {
    return learning(columns)
        .changed(
            next -> {
              columns.forEach(
                  (table, names) -> {
                    if (!tracker.known().get(table).complete()) {
                      next.observe(table, folded(names).stream().map(Edited::kept).toList(), true);
                    }
                  });
              if (all) {
                next.known().settle();
              }
            });
  }

  /**
   * Puts in doubt each column that is computed from a withheld one. The definitions may be of
   * another point of the stream, and say nothing of which columns the tables have here.
   */
  public Selection deriving(Collection<TableDefinition> definitions) {
    return changed(next -> definitions.forEach(table -> next.derive(table.id(), edited(table))));
  }

  /**
   * Takes tables as they are at another point of the stream: the lists were written for these, so
   * none of their columns has appeared later.
   */
  public Selection learning(Map<TableId, List<String>> columns) {
    return changed(
        next -> {
          columns.forEach((table, names) -> next.known().learn(table, folded(names)));
          columns.forEach((table, names) -> next.known().knowOf(table, folded(names)));
        });
  }

  /**
   * As {@link #learning}, for tables whose columns are not known. The names that the exclude list
   * spells for them are watched, since such a table may be renamed before its columns are seen.
   */
  public Selection knowingOf(Set<TableId> unread) {
    return changed(
        next -> {
          for (TableId table : unread) {
            next.known().learn(table, folded(configured.columns().spelledFor(table)));
            next.known().knowOf(table, List.of());
          }
        });
  }

  /**
   * For a connector that has lost its {@link #doubts}: each of these tables is in doubt if it has a
   * column with the name of a withheld one.
   */
  public Selection distrusting(Map<TableId, List<String>> columns) {
    return learning(columns)
        .changed(next -> columns.forEach((table, names) -> next.distrust(table, folded(names))));
  }

  /**
   * Whether something that an earlier selection showed has since come under a list or a filter, as
   * by a rename. A connector that replays the time before would write what is withheld today.
   */
  public boolean isNarrowerThan(Selection earlier) {
    return tracker.narrowings() > earlier.tracker.narrowings();
  }

  /** Whether each pattern and filter has been {@linkplain #accepted accepted}. */
  public boolean isAccepted() {
    return matched.containsAll(Rules.of(configured));
  }

  /**
   * A message for each pattern and filter that is not accepted yet, and matches nothing in these
   * tables. An empty list stands for columns that are not known.
   */
  public List<String> mistakes(Map<TableId, List<String>> columns) {
    Map<TableId, List<String>> taken = new LinkedHashMap<>(columns);
    taken.keySet().removeIf(table -> !takes(table));
    return Rules.mistakes(configured, matched, taken);
  }

  /**
   * Takes all patterns and filters as meant, so that none is a mistake once its column is gone.
   * Only now do the doubts end that removed patterns have caused, since a typing error removes one
   * too.
   */
  public Selection accepted() {
    List<String> rules = Rules.of(configured);
    return rules.equals(matched)
        ? this
        : new Selection(tables, configured, rules, changed(next -> next.known().release()).tracker);
  }

  /** Whether a pattern or a filter that is not accepted yet takes something from the table. */
  public boolean withholdsAnew(TableId table, List<String> columns) {
    return !Rules.unaccepted(configured, matched).of(table, columns).whole();
  }

  private Selection changed(Consumer<DoubtTracker> change) {
    if (isWhole()) {
      return this;
    }
    DoubtTracker next = tracker.copy();
    change.accept(next);
    return new Selection(tables, configured, matched, next);
  }

  private static List<String> folded(List<String> names) {
    return names.stream().map(Doubts::fold).toList();
  }

  private static List<Edited> edited(TableDefinition table) {
    return CreateTableParser.parse(table).columns().stream()
        .map(
            column ->
                new Edited(
                    Doubts.fold(column.name()),
                    null,
                    column.has(ColumnClause.GENERATED) || column.has(ColumnClause.DEFAULT)
                        ? folded(
                            table.columnNames().stream().filter(column::isComputedFrom).toList())
                        : List.of()))
        .toList();
  }
}
