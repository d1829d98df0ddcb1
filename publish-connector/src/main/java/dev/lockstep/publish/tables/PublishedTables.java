package dev.lockstep.publish.tables;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.lockstep.common.ddl.Statement;
import dev.lockstep.common.ddl.Statements;
import dev.lockstep.common.position.Position;
import dev.lockstep.common.stream.Message;
import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.value.Sha256;
import dev.lockstep.publish.config.NameFilter;
import dev.lockstep.publish.config.PublishConfig;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The tables that are published, as the stream has described them so far. */
public final class PublishedTables {
  private static final Logger LOG = LoggerFactory.getLogger(PublishedTables.class);

  private final Map<TableId, PublishedTable> tables = new TreeMap<>();
  private final Set<TableId> unsaved = new HashSet<>();
  private final Map<TableId, Boolean> selected = new HashMap<>();
  private final TableHistory history;
  private final NameFilter databases;
  private final NameFilter tableNames;
  private final NameFilter columns;
  private final boolean copies;
  private TableHistory.@Nullable Range saved;
  private boolean savedByThis;
  private String catalogFor;

  /**
   * @param catalogFor as {@link #catalogFor()} was at that point
   */
  public PublishedTables(
      PublishConfig config,
      TableHistory history,
      TableHistory.@Nullable Range saved,
      String catalogFor)
      throws IOException, InterruptedException {
    this.history = history;
    this.saved = saved;
    this.databases = config.databases();
    this.tableNames = config.tables();
    this.columns = config.columns();
    this.copies = config.copies();
    this.catalogFor = catalogFor.equals(selection()) ? catalogFor : "";
    for (TableHistory.Entry entry :
        saved == null ? List.<TableHistory.Entry>of() : history.read(saved)) {
      tables.compute(entry.table(), (id, earlier) -> entry.state());
    }
    for (PublishedTable table : List.copyOf(tables.values())) {
      if (!selects(table.id())) {
        remove(table.id());
      } else {
        warnOfCascades(table);
      }
    }
  }

  /** Makes the present state durable, and returns where it is; null if there has never been one. */
  public TableHistory.@Nullable Range save() throws IOException, InterruptedException {
    if (!unsaved.isEmpty()) {
      // An earlier task may have written past its stored offset, so each task begins a new range.
      if (!savedByThis) {
        unsaved.addAll(tables.keySet());
      }
      List<TableHistory.Entry> entries =
          unsaved.stream()
              .map(id -> new TableHistory.Entry(TableHistory.VERSION, id, tables.get(id)))
              .toList();
      saved = history.append(savedByThis ? saved : null, entries);
      savedByThis = true;
      unsaved.clear();
    }
    return saved;
  }

  /**
   * A hash of the table lists with which a schema record of all tables was taken; "" if none was.
   */
  public String catalogFor() {
    return catalogFor;
  }

  private String selection() {
    return Sha256.hex((databases + " " + tableNames).getBytes(UTF_8)).substring(0, 12);
  }

  public boolean selects(TableId table) {
    return selected.computeIfAbsent(
        table, id -> databases.matches(id.database()) && tableNames.matches(id.dotted()));
  }

  public @Nullable PublishedTable get(TableId table) {
    return tables.get(table);
  }

  /**
   * The table whose changes are published. Null if it is not selected, or is not announced yet and
   * will be copied once it is.
   */
  public @Nullable PublishedTable following(TableId id) {
    PublishedTable table = tables.get(id);
    return table == null && !copies && selects(id)
        ? put(PublishedTable.undescribed(id, null))
        : table;
  }

  public List<TableId> names() {
    return List.copyOf(tables.keySet());
  }

  public List<PublishedTable> copying() {
    return tables.values().stream().filter(table -> table.copy() != null).toList();
  }

  public PublishedTable put(PublishedTable table) {
    PublishedTable earlier = tables.get(table.id());
    if (table.equals(earlier)) {
      return requireNonNull(earlier);
    }
    tables.put(table.id(), table);
    unsaved.add(table.id());
    if (earlier == null || !earlier.cascadesFrom().equals(table.cascadesFrom())) {
      warnOfCascades(table);
    }
    return table;
  }

  private @Nullable PublishedTable remove(TableId id) {
    PublishedTable table = tables.remove(id);
    if (table != null) {
      unsaved.add(id);
    }
    return table;
  }

  public void copyAgain(TableId id, Position here) {
    PublishedTable table = tables.get(id);
    if (table != null) {
      put(table.copyingFrom(here));
    }
  }

  public void follow(Message.Columns logged) {
    PublishedTable table = following(logged.table());
    if (table != null) {
      put(table.laidOutAs(logged.layout().layout(table.id())));
    }
  }

  public void follow(Message.Schemas schemas, Position here) {
    Set<TableId> announced = new HashSet<>();
    for (Message.Schemas.Table table : schemas.tables()) {
      TableDefinition definition = table.definition();
      announced.add(definition.id());
      if (selects(definition.id())) {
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
      names().stream().filter(id -> !announced.contains(id)).forEach(this::remove);
      catalogFor = selection();
      warnOfIdlePatterns(announced);
    }
  }

  private PublishedTable knownOrNew(TableId id, Position here) {
    return tables.getOrDefault(
        id, PublishedTable.undescribed(id, copies ? PublishedTable.Copy.from(here) : null));
  }

  public void follow(Message.Ddl logged, Statement statement, Position here) {
    if (statement instanceof Statement.DropDatabase drop) {
      names().stream().filter(id -> id.database().equals(drop.database())).forEach(this::remove);
    } else if (statement instanceof Statement.TableDdl ddl) {
      TableId id = ddl.tables().get(0);
      switch (ddl.kind()) {
        case DROP -> ddl.tables().forEach(this::remove);
        case CREATE -> create(id, ddl.ifNotExists());
        case ALTER -> alter(id, logged, here);
        case RENAME, TRUNCATE -> {}
      }
      rename(ddl.renames());
    }
  }

  /**
   * A new table needs no copy. After IF NOT EXISTS it may be an old one, so a schema record
   * decides.
   */
  private void create(TableId id, boolean ifNotExists) {
    if (selects(id) && (!ifNotExists || (!catalogFor.isEmpty() && !tables.containsKey(id)))) {
      put(PublishedTable.undescribed(id, null));
    }
  }

  private void alter(TableId id, Message.Ddl logged, Position here) {
    PublishedTable table = tables.get(id);
    if (table != null) {
      // A column that is defined anew may sort differently, so the copy's bound would mean nothing.
      boolean restarts = table.copy() != null && !Statements.remade(logged.statement()).isEmpty();
      put((restarts ? table.copyingFrom(here) : table).altered(id));
    }
  }

  /** A rename publishes no rows, so that an online schema change costs no copy. */
  private void rename(List<Statement.TableDdl.Rename> steps) {
    Map<TableId, PublishedTable> vacated = new HashMap<>();
    for (Statement.TableDdl.Rename step : steps) {
      PublishedTable moved = remove(step.from());
      if (moved != null) {
        vacated.put(step.from(), moved);
      }
      PublishedTable heir = vacated.getOrDefault(step.to(), moved);
      // An unfinished copy starts over, if a schema record announces the new name.
      if (heir != null && heir.copy() == null && selects(step.to())) {
        LOG.warn(
            "{} is now {}. Its earlier events stay in the topic of its old name.",
            step.from(),
            step.to());
        put(heir.altered(step.to()));
      }
    }
  }

  private static void warnOfCascades(PublishedTable table) {
    if (!table.cascadesFrom().isEmpty()) {
      LOG.warn(
          "Foreign keys cascade from {} to {}. Before MySQL 9.6 the binlog lacks the changes that"
              + " they make, so those get no events.",
          table.cascadesFrom(),
          table.id());
    }
  }

  private void warnOfIdlePatterns(Set<TableId> announced) {
    List<String> idle =
        new ArrayList<>(tableNames.unmatched(announced.stream().map(TableId::dotted).toList()));
    idle.addAll(databases.unmatched(announced.stream().map(TableId::database).toList()));
    idle.addAll(
        columns.unmatched(
            tables.values().stream()
                .flatMap(
                    table ->
                        table.columns().stream()
                            .map(column -> table.id().dotted() + '.' + column.name()))
                .toList()));
    if (!idle.isEmpty()) {
      LOG.warn(
          "These patterns match nothing in the stream: {}. Each must match a whole name: db,"
              + " db.table or db.table.column.",
          idle);
    }
  }
}
