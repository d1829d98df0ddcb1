package dev.lockstep.publish.tables;

import dev.lockstep.common.Refusal;
import dev.lockstep.common.ddl.Statement;
import dev.lockstep.common.ddl.Statements;
import dev.lockstep.common.shape.Selection;
import dev.lockstep.common.stream.Message;
import dev.lockstep.common.stream.Selections;
import dev.lockstep.common.table.ColumnFilter;
import dev.lockstep.common.table.Layout;
import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.common.table.TableId;
import dev.lockstep.publish.read.WholeUnits;
import java.time.Duration;
import java.time.InstantSource;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Checks new column lists against the whole backlog, before any event is published. The lists are
 * written for the tables as they are today, while the publisher may stand far back in the stream.
 */
public final class ColumnListReview {
  private static final Logger LOG = LoggerFactory.getLogger(ColumnListReview.class);
  private static final Duration WAIT = Duration.ofMillis(200);

  /** A topic may end in a transaction's marker, whose offset no reader sees. */
  private static final long SILENCE_MILLIS = 10_000;

  private final PublishedTables tables;
  private final WholeUnits backlog;
  private final long topicEnd;
  private final InstantSource clock;

  /** Every column that each table has at some point of the backlog. */
  private final Map<TableId, List<String>> seen = new HashMap<>();

  private Selection ahead;
  private @Nullable List<TableDefinition> firstCatalog;
  private long offset;
  private long lastRecord;

  /** Whether the publisher will give rows an event at this point of the backlog. */
  private boolean publishesRows;

  /** Until a row has had an event, a column that comes to be withheld has not been shown. */
  private boolean rowsShown;

  /** {@code backlog} reads from the publisher's bookmark, whose next offset is {@code offset}. */
  public ColumnListReview(
      PublishedTables tables, WholeUnits backlog, long offset, long topicEnd, InstantSource clock) {
    this.tables = tables;
    this.backlog = backlog;
    this.offset = offset;
    this.topicEnd = topicEnd;
    this.clock = clock;
    this.ahead = tables.selection();
    this.lastRecord = clock.millis();
    this.publishesRows = !tables.awaitsCatalog() || !tables.names().isEmpty();
    LOG.info("Publishing begins once the column lists are checked against the source's tables.");
    for (PublishedTable table : tables.selected()) {
      note(table.id(), table.columnNames());
    }
  }

  /** The next offset that it will read. */
  public long offset() {
    return offset;
  }

  public boolean needsCatalog() {
    return firstCatalog == null;
  }

  /** Reads on until the deadline. Returns true once the lists are accepted. */
  public boolean advance(long deadline) {
    boolean ended = false;
    while (firstCatalog == null || !ended) {
      WholeUnits.Item item = backlog.peek();
      if (item instanceof WholeUnits.Part part) {
        take(part);
        backlog.remove();
      } else if (item instanceof WholeUnits.End end) {
        offset = end.bookmark().after().offset() + 1;
        ended = offset >= topicEnd;
        backlog.remove();
      } else if (clock.millis() > deadline) {
        return false;
      } else {
        ended = !read();
      }
    }
    accept(firstCatalog);
    return true;
  }

  /** Returns false if no more is to come. */
  private boolean read() {
    try {
      if (backlog.read(WAIT)) {
        lastRecord = clock.millis();
      }
      return clock.millis() - lastRecord < SILENCE_MILLIS;
    } catch (Refusal gap) {
      if (firstCatalog == null) {
        throw gap;
      }
      // The publisher will stop at the same record, once it has published what comes before.
      return false;
    }
  }

  private void take(WholeUnits.Part part) {
    Message message = part.message();
    Selection before = ahead;
    ahead = Selections.after(before, message, id -> !seen.containsKey(id));
    if (rowsShown && ahead.isNarrowerThan(before)) {
      requireNoneSelected(named(message), part.place().offset());
    }
    publishesRows |= message instanceof Message.Schemas || message instanceof Message.Ddl;
    rowsShown |=
        publishesRows && (message instanceof Message.Change || message instanceof Message.Rows);
    if (message instanceof Message.Columns logged) {
      note(logged.table(), logged.layout().layout(logged.table()).names());
    } else if (message instanceof Message.Schemas schemas) {
      List<TableDefinition> definitions = schemas.definitions();
      definitions.forEach(table -> note(table.id(), table.columnNames()));
      schemas.unread().forEach(table -> note(table, List.of()));
      if (firstCatalog == null && schemas.complete()) {
        firstCatalog = definitions;
      }
    }
  }

  private void note(TableId table, List<String> columns) {
    seen.merge(
        table,
        columns,
        (old, more) -> Stream.concat(old.stream(), more.stream()).distinct().toList());
  }

  private List<TableId> named(Message message) {
    if (message instanceof Message.Columns logged) {
      return List.of(logged.table());
    } else if (message instanceof Message.Schemas schemas) {
      return schemas.definitions().stream()
          .filter(table -> !table.columnNames().equals(seen.get(table.id())))
          .map(TableDefinition::id)
          .toList();
    }
    return message instanceof Message.Ddl ddl
            && Statements.classify(ddl.statement()) instanceof Statement.TableDdl change
        ? change.tables()
        : List.of();
  }

  private void requireNoneSelected(List<TableId> narrowed, long at) {
    List<TableId> selected = narrowed.stream().filter(tables::selects).toList();
    if (!selected.isEmpty()) {
      throw new Refusal(
          "A column of %s comes under the column lists only by a rename at offset %d of the stream, so the events before that would show it under its earlier name. None of them was published. Add the earlier name of the column or of its table to column.exclude.list, and restart the task."
              .formatted(selected, at));
    }
  }

  private void accept(List<TableDefinition> catalog) {
    List<String> mistakes = tables.selection().mistakes(seen);
    if (!mistakes.isEmpty()) {
      throw new Refusal(
          String.join("\n", mistakes) + "\nNothing was published with these column lists.");
    }
    Selection accepted = tables.selection().deriving(catalog).accepted();
    catalog.stream()
        .filter(table -> tables.selects(table.id()))
        .forEach(table -> WithheldColumns.requireKeyShown(accepted, Layout.of(table)));
    checkUnnamedTables(accepted.columns());
    tables.select(accepted);
  }

  /** To Debezium and to earlier versions, an include list means no columns of the other tables. */
  private void checkUnnamedTables(ColumnFilter lists) {
    List<TableId> whole =
        seen.keySet().stream()
            .filter(table -> tables.selects(table) && !lists.restricts(table))
            .sorted()
            .toList();
    if (lists.include().isEmpty() || whole.isEmpty()) {
      return;
    }
    String what =
        "column.include.list restricts only the tables that it names, so all columns of %s would be published."
            .formatted(whole);
    if (tables.predatesSelection()) {
      throw new Refusal(
          what
              + " Before the upgrade only their keys were. Name each of them there, as"
              + " shop\\.orders\\.id or shop\\.orders\\..* does, or add it to table.exclude.list;"
              + " then restart the task.");
    }
    LOG.warn("{} Add those that must not be to table.exclude.list.", what);
  }
}
