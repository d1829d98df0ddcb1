package dev.lockstep.publish.tables;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.lockstep.common.ddl.ParsedDdl;
import dev.lockstep.common.ddl.Statement;
import dev.lockstep.common.position.Position;
import dev.lockstep.common.shape.Selection;
import dev.lockstep.common.shape.Shape;
import dev.lockstep.common.stream.Message;
import dev.lockstep.common.stream.Selections;
import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.common.table.TableFilter;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.value.Sha256;
import dev.lockstep.publish.config.PublishConfig;
import dev.lockstep.publish.config.TableLists;
import java.io.IOException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The tables that are published, as the stream has described them so far.
 *
 * <p>A table that has {@linkplain PublishedTable#begun begun} is remembered until it is dropped,
 * under whichever name and whatever the lists say. So each later change of it has an event, or else
 * the table is marked as having {@link Missed} some.
 */
public final class PublishedTables {
  private static final Logger LOG = LoggerFactory.getLogger(PublishedTables.class);

  private final Map<TableId, PublishedTable> tables;
  private final Map<TableId, Boolean> selected = new HashMap<>();
  private final SavedState saved;
  private final TableLists lists;
  private final boolean copies;
  private Selection selection;
  private String catalogFor;
  private @Nullable TableFilter scope;

  /**
   * @param catalogFor the stored value of {@link #catalogFor()}
   * @param scope the stored value of {@link #scope()}
   */
  public PublishedTables(
      PublishConfig config,
      TableHistory history,
      TableHistory.@Nullable Range range,
      String catalogFor,
      @Nullable TableFilter scope)
      throws IOException, InterruptedException {
    this.saved = new SavedState(history, range);
    this.tables = saved.tables();
    this.scope = scope;
    this.lists = config.tables();
    this.copies = config.copies();
    this.catalogFor = catalogFor.equals(listsHash()) ? catalogFor : "";
    Shape shape = config.shape();
    selection =
        Selection.of(lists::matches, shape, shape.equals(Shape.WHOLE) ? null : saved.doubts());
    removeIf(table -> !selects(table.id()) && !table.begun());
    tables.values().forEach(this::warnOfCascades);
    if (!selection.isAccepted()) {
      // New lists must follow each column that they cover through its next rename.
      Map<TableId, List<String>> columns = new HashMap<>();
      tables.forEach((id, table) -> columns.put(id, table.columnNames()));
      columns.values().removeIf(List::isEmpty);
      selection = selection.assuming(columns, !catalogFor.isEmpty());
    }
  }

  /** Makes the present state durable, and returns where it is. */
  public TableHistory.@Nullable Range save() throws IOException {
    return saved.save(tables, selection);
  }

  public Selection selection() {
    return selection;
  }

  void select(Selection reviewed) {
    selection = reviewed;
  }

  /** Whether there are column lists that have not been checked against all selected tables. */
  public boolean needsReview() {
    return !selection.isWhole() && (!selection.isAccepted() || catalogFor.isEmpty());
  }

  boolean predatesSelection() {
    return saved.predatesSelection();
  }

  private void track(Message message) {
    selection = Selections.after(selection, message, id -> !tables.containsKey(id));
  }

  /**
   * A hash of the table lists with which a schema record of all tables was taken; "" if none was.
   */
  public String catalogFor() {
    return catalogFor;
  }

  /** What the source captures; null until the stream has said. */
  public @Nullable TableFilter scope() {
    return scope;
  }

  private String listsHash() {
    return Sha256.hex(lists.toString().getBytes(UTF_8)).substring(0, 12);
  }

  public boolean selects(TableId table) {
    return selected.computeIfAbsent(table, id -> selection.takes(id));
  }

  private boolean captured(TableId table) {
    return scope == null || scope.matches(table);
  }

  private boolean publishes(TableId table) {
    return selects(table) && captured(table);
  }

  /** Null if the table is unknown or not selected. */
  public @Nullable PublishedTable get(TableId table) {
    return selects(table) ? tables.get(table) : null;
  }

  /**
   * The table, for a change of its rows. Null if the change is to have no event: the table is not
   * selected, or the catalog is still to come and the table will then be copied.
   *
   * @param here the position before the change
   */
  public @Nullable PublishedTable changing(TableId id, Position here) {
    if (!selects(id)) {
      // The miss is noted at once, since the unit's next event stores an offset past the change.
      miss(id, Missed.OWN_LISTS);
      return null;
    }
    return tracked(id, here);
  }

  /** Until the catalog comes, an unknown table's changes get no event: its copy will cover them. */
  boolean awaitsCatalog() {
    return copies && catalogFor.isEmpty();
  }

  private @Nullable PublishedTable tracked(TableId id, Position here) {
    PublishedTable table = tables.get(id);
    return table == null && selects(id) && !awaitsCatalog() ? put(knownOrNew(id, here)) : table;
  }

  private void miss(TableId id, Missed why) {
    PublishedTable table = tables.get(id);
    if (table != null && !table.begun()) {
      remove(id);
    } else if (table != null && table.missed() == null) {
      LOG.warn(
          "The changes of {} get no events from here on, since the lists of the source or of this"
              + " connector leave it out. If it returns, they will count as missing.",
          id);
      put(table.missing(why));
    }
  }

  /**
   * Why some changes of the table have had no event; null if all have, or if it is not published.
   */
  public @Nullable Missed missed(TableId id) {
    PublishedTable table = tables.get(id);
    return table == null || table.missed() == null || !publishes(id) ? null : table.missed();
  }

  /** The selected tables that are known. */
  public List<TableId> names() {
    return tables.keySet().stream().filter(this::selects).toList();
  }

  List<PublishedTable> selected() {
    return tables.values().stream().filter(table -> selects(table.id())).toList();
  }

  public List<PublishedTable> copying() {
    return tables.values().stream()
        .filter(table -> table.copy() != null && table.missed() == null && selects(table.id()))
        .filter(table -> table.known() != PublishedTable.Known.ABSENT)
        .toList();
  }

  public PublishedTable put(PublishedTable table) {
    PublishedTable earlier = tables.get(table.id());
    if (table.equals(earlier)) {
      return requireNonNull(earlier);
    }
    tables.put(table.id(), table);
    saved.changed(table.id());
    if (earlier == null || !earlier.cascadesFrom().equals(table.cascadesFrom())) {
      warnOfCascades(table);
    }
    return table;
  }

  /**
   * Takes a table's columns from before its schema record.
   *
   * @param next its next definition in the stream, which shows what its columns are computed from
   */
  public PublishedTable settle(PublishedTable table, @Nullable TableDefinition next) {
    selection =
        (next == null ? selection : selection.deriving(List.of(next)))
            .seeing(table.id(), table.columnNames());
    return put(table);
  }

  private void remove(TableId id) {
    if (tables.remove(id) != null) {
      saved.changed(id);
    }
  }

  /** Publishes the table's rows again, in place of any changes that it has missed. */
  public void copyAgain(TableId id, Position here) {
    PublishedTable table = tables.get(id);
    if (table != null && publishes(id)) {
      put(table.copyingFrom(here).missing(null));
    }
  }

  public void follow(Message.Columns logged, Position here) {
    track(logged);
    PublishedTable table = tracked(logged.table(), here);
    if (table != null) {
      put(table.laidOutAs(logged.layout().layout(table.id())));
    }
  }

  /** Takes the lists with which the source runs from here on. */
  public void follow(TableFilter captured) {
    if (!captured.equals(scope)) {
      scope = captured;
      catalogFor = "";
      List.copyOf(tables.keySet()).stream()
          .filter(id -> !captured.matches(id))
          .forEach(id -> miss(id, Missed.SOURCE_LISTS));
    }
  }

  public void follow(Message.Schemas schemas, Position here) {
    track(schemas);
    follow(schemas.scope());
    Set<TableId> announced = new HashSet<>(schemas.pending());
    for (Message.Schemas.Table table : schemas.tables()) {
      TableDefinition definition = table.definition();
      announced.add(definition.id());
      if (selects(definition.id()) || tables.containsKey(definition.id())) {
        put(knownOrNew(definition.id(), here).definedAs(definition));
      }
    }
    for (Message.Schemas.SetAside aside : schemas.setAside()) {
      announced.add(aside.table());
      if (selects(aside.table())) {
        LOG.warn(
            "The source has set {} aside, and copies none of its rows. {}",
            aside.table(),
            aside.reason());
        put(knownOrNew(aside.table(), here));
      }
    }
    if (schemas.complete()) {
      // An early catalog lacks the tables that the backlog after it drops or renames.
      removeIf(
          table -> schemas.earlyAt() == null && !announced.contains(table.id()) && ends(table));
      if (schemas.pending().stream().allMatch(id -> tables.containsKey(id) || !selects(id))) {
        catalogFor = listsHash();
      }
      warnOfIdlePatterns(announced);
    }
  }

  /** Whether a table that is missing from a catalog was dropped, and so can be forgotten. */
  private boolean ends(PublishedTable table) {
    return captured(table.id())
        && table.known() != PublishedTable.Known.ABSENT
        && (table.missed() == null || table.missed() == Missed.RENAMED_OUT);
  }

  private void removeIf(Predicate<PublishedTable> gone) {
    tables.values().stream().filter(gone).map(PublishedTable::id).toList().forEach(this::remove);
  }

  private PublishedTable knownOrNew(TableId id, Position here) {
    return tables.getOrDefault(
        id, PublishedTable.undescribed(id, copies ? PublishedTable.Copy.from(here, false) : null));
  }

  public void follow(Message.Ddl logged, Statement statement, Position here) {
    track(logged);
    if (statement instanceof Statement.DropDatabase drop) {
      removeIf(table -> table.id().database().equals(drop.database()));
    } else if (statement instanceof Statement.TableDdl ddl) {
      TableId id = ddl.tables().get(0);
      switch (ddl.kind()) {
        case DROP -> ddl.tables().forEach(this::remove);
        case CREATE -> create(id, ddl.ifNotExists());
        case ALTER -> alter(id, logged, here);
        case RENAME, TRUNCATE -> {}
      }
      rename(Renames.net(ddl.renames()), here);
    }
  }

  /**
   * A new table needs no copy. After IF NOT EXISTS it may be an old one, so a schema record
   * decides.
   */
  private void create(TableId id, boolean ifNotExists) {
    PublishedTable known = tables.get(id);
    boolean isNew =
        !ifNotExists
            || (known == null
                ? !catalogFor.isEmpty()
                : known.known() == PublishedTable.Known.ABSENT);
    if (isNew && publishes(id)) {
      put(PublishedTable.undescribed(id, null));
    }
  }

  private void alter(TableId id, Message.Ddl logged, Position here) {
    PublishedTable table = tables.get(id);
    if (table != null) {
      // A column that is defined anew may sort differently, so the copy's bound would mean nothing.
      boolean restarts =
          table.copy() != null && !ParsedDdl.of(logged.statement()).remade().isEmpty();
      put((restarts ? table.copyingFrom(here) : table).altered(id));
    }
  }

  private void rename(List<Statement.TableDdl.Rename> moves, Position here) {
    Map<TableId, PublishedTable> heirs = new HashMap<>();
    for (Statement.TableDdl.Rename move : moves) {
      PublishedTable moved = tables.get(move.from());
      PublishedTable former = tables.get(move.to());
      PublishedTable heir = Renames.heir(move, moved, former, copies, here);
      if (publishes(move.to()) || (heir.begun() && (moved != null || former != null))) {
        boolean leaves = heir.missed() == null && !captured(move.to());
        heirs.put(move.to(), leaves ? heir.missing(Missed.RENAMED_OUT) : heir);
      }
      if (moved != null && Renames.isShadow(move.to(), move.from())) {
        heirs.putIfAbsent(move.from(), moved.absent());
      }
      if (moved != null && publishes(move.from())) {
        LOG.warn(
            "{} is now {}. Its earlier events stay in the topic of its old name.",
            move.from(),
            move.to());
      }
    }
    for (Statement.TableDdl.Rename move : moves) {
      remove(move.from());
      remove(move.to());
    }
    heirs.values().forEach(this::put);
  }

  private void warnOfCascades(PublishedTable table) {
    if (selects(table.id()) && !table.cascadesFrom().isEmpty()) {
      LOG.warn(
          "Foreign keys cascade from {} to {}. Before MySQL 9.6 the binlog lacks the changes that"
              + " they make, so those get no events.",
          table.cascadesFrom(),
          table.id());
    }
  }

  private void warnOfIdlePatterns(Set<TableId> announced) {
    List<String> idle = lists.unmatched(announced);
    if (!idle.isEmpty()) {
      LOG.warn(
          "These patterns match nothing in the stream: {}. Each must match a whole name: db or"
              + " db.table.",
          idle);
    }
  }
}
