package dev.lockstep.publish.events;

import static java.util.Objects.requireNonNull;

import dev.lockstep.common.Refusal;
import dev.lockstep.common.ddl.Statement;
import dev.lockstep.common.ddl.Statements;
import dev.lockstep.common.position.Position;
import dev.lockstep.common.stream.Message;
import dev.lockstep.common.stream.MessageVisitor;
import dev.lockstep.common.table.Layout;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.value.Row;
import dev.lockstep.publish.config.PublishConfig;
import dev.lockstep.publish.debezium.Heartbeats;
import dev.lockstep.publish.debezium.TableFormat;
import dev.lockstep.publish.debezium.TableFormats;
import dev.lockstep.publish.offset.PublishOffset;
import dev.lockstep.publish.read.Bookmark;
import dev.lockstep.publish.read.Place;
import dev.lockstep.publish.read.WholeUnits;
import dev.lockstep.publish.tables.Missed;
import dev.lockstep.publish.tables.PublishedTable;
import dev.lockstep.publish.tables.PublishedTables;
import java.io.IOException;
import java.time.InstantSource;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Turns the messages of whole units into events.
 *
 * <p>A restart reads the unit after the stored bookmark again, with the tables' stored states. So a
 * state that decides which events a unit has, such as a copy's progress, changes only after that
 * unit's last event.
 */
final class UnitEvents implements MessageVisitor<IOException> {
  private static final Logger LOG = LoggerFactory.getLogger(UnitEvents.class);

  private final PublishConfig config;
  private final PublishedTables tables;
  private final TableFormats formats;
  private final EarlyChanges early;
  private final Outbox outbox;
  private final RowEvents events;
  private final PublishMetrics metrics;
  private final InstantSource clock;
  private final long heartbeatMillis;

  /** Where the message stands that is being visited. */
  private Place place;

  private boolean awaitsDefinition;
  private Message.@Nullable Chunk chunk;

  /** A message whose effect on the tables needs the position at its unit's end. */
  private @Nullable Consumer<Position> atEnd;

  /** The tables whose rows are to be published again once the open unit has ended. */
  private final Set<TableId> toCopyAgain = new HashSet<>();

  /** The position before the open unit; null until the stream has given one. */
  private @Nullable Position position;

  private long sourceTime;
  private long lastHeartbeat;
  private long changed;

  UnitEvents(
      PublishConfig config,
      PublishOffset from,
      PublishedTables tables,
      EarlyChanges early,
      Outbox outbox,
      PublishMetrics metrics,
      InstantSource clock) {
    this.config = config;
    this.tables = tables;
    this.formats = new TableFormats(config, tables.names(), tables::selection);
    this.early = early;
    this.outbox = outbox;
    this.events = new RowEvents(config, outbox, clock);
    this.metrics = metrics;
    this.clock = clock;
    this.heartbeatMillis = config.heartbeatIntervalMillis();
    this.place = from.bookmark().after();
    this.sourceTime = from.sourceTime();
    this.position = from.bookmark().sequencer().position();
  }

  /** Returns false if the message must wait for its table's definition. */
  boolean take(WholeUnits.Part part) throws IOException {
    if (part.message() instanceof Message.Transactional transactional) {
      sourceTime = transactional.time();
      if (transactional.txn() != null) {
        events.begin(transactional.txn());
      }
    }
    place = part.place();
    awaitsDefinition = false;
    part.message().accept(this);
    return !awaitsDefinition;
  }

  void endUnit(Bookmark bookmark, Position here) throws IOException {
    events.endUnit();
    if (chunk != null) {
      tables.put(requireNonNull(tables.get(chunk.table())).copiedUpTo(chunk.keys().upTo()));
      chunk = null;
    }
    if (atEnd != null) {
      atEnd.accept(here);
      atEnd = null;
    }
    toCopyAgain.forEach(table -> tables.copyAgain(table, here));
    toCopyAgain.clear();
    position = here;
    outbox.endUnit(bookmark, sourceTime);
    metrics.publishedUpTo().set(sourceTime);
    if (heartbeatMillis > 0 && clock.millis() - lastHeartbeat >= heartbeatMillis) {
      lastHeartbeat = clock.millis();
      outbox.addBetweenUnits(
          config.heartbeatTopic(),
          Heartbeats.key(config.prefix()),
          Heartbeats.value(lastHeartbeat));
    }
  }

  /** Counting in the metric once for each poll is cheaper than once for each row. */
  void reportChanges() {
    metrics.rowsChanged().accept(changed);
    changed = 0;
  }

  @Override
  public void change(Message.Change change) throws IOException {
    PublishedTable table = changing(change.table());
    if (table != null && table.columns().isEmpty() && !table.begun()) {
      // It has been set aside since before it was first seen. Its copy will cover this change.
      table = null;
    } else if (table != null && !describes(table, change)) {
      table = early.settle(table, change, place);
      if (table == null) {
        awaitsDefinition = true;
        return;
      }
    }
    outbox.nextRow();
    // Without a key, a consumer could not tell that the first copy repeats a row that it has.
    if (table != null && (table.begun() || !table.key().isEmpty())) {
      table = begin(table);
      Layout layout = formats.of(table).layout();
      Row before = change.before() == null ? null : change.before().row(layout);
      Row after = change.after() == null ? null : change.after().row(layout);
      TableFormat format = formats.of(admitting(admitting(table, before), after));
      if (!events.skips(change.op())) {
        events.changed(format, change, before, after, place);
      } else if (table.copy() != null && after != null) {
        // A chunk leaves out the rows that change while it is read.
        events.copied(format, after, change.time(), place);
      }
      changed++;
    }
  }

  @Override
  public void ddl(Message.Ddl ddl) throws IOException {
    Statement statement = Statements.classify(ddl.statement());
    List<TableId> named = named(statement);
    named.forEach(this::requireNoneMissed);
    if (statement instanceof Statement.TableDdl change
        && change.kind() == Statement.TableDdl.Kind.TRUNCATE) {
      PublishedTable table = changing(named.get(0));
      if (table != null) {
        events.truncated(formats.of(table), ddl.time(), place);
      }
    } else {
      early.forget(named);
    }
    atEnd(
        here -> {
          tables.follow(ddl, statement, here);
          // A rename may have brought a table back.
          named.forEach(this::requireNoneMissed);
        });
  }

  @Override
  public void unreadable(Message.Unreadable unreadable) {
    if (changing(unreadable.table()) != null) {
      missing(
          unreadable.table(),
          "Changes of %s are missing from the stream. %s"
              .formatted(unreadable.table(), unreadable.reason()));
    }
  }

  @Override
  public void columns(Message.Columns columns) {
    early.forget(List.of(columns.table()));
    tables.follow(columns, requireNonNull(position));
  }

  @Override
  public void schemas(Message.Schemas schemas) {
    atEnd(
        here -> {
          tables.follow(schemas, here);
          schemas.tables().forEach(table -> requireNoneMissed(table.definition().id()));
          schemas.setAside().forEach(aside -> requireNoneMissed(aside.table()));
        });
  }

  @Override
  public void resume(Message.Resume resume) {
    atEnd(here -> tables.follow(resume.scope()));
  }

  @Override
  public void heartbeat(Message.Heartbeat heartbeat) {
    sourceTime = Math.max(sourceTime, heartbeat.time());
    metrics.lastHeartbeat().set(clock.millis());
  }

  @Override
  public void range(Message.Range range) {
    PublishedTable table = tables.get(range.chunk().table());
    if (table != null && table.continuesWith(range.chunk())) {
      if (range.withoutVirtual()) {
        formats.of(table).requireNoVirtualColumn();
      }
      chunk = range.chunk();
    }
  }

  @Override
  public void rows(Message.Rows rows) throws IOException {
    if (chunk == null) {
      return;
    }
    PublishedTable table = requireNonNull(tables.get(rows.table()));
    long millis = sourceTime == 0 ? clock.millis() : sourceTime;
    for (int i = 0; i < rows.rows().size(); i++) {
      Row row = rows.rows().get(i).row(formats.of(table).layout());
      table = admitting(begin(table), row);
      outbox.nextRow();
      events.copied(formats.of(table), row, millis, new Place(place.offset(), i));
    }
    metrics.rowsCopied().accept(rows.rows().size());
  }

  @Override
  public void rangeEnd(Message.RangeEnd rangeEnd) {}

  @Override
  public void checksum(Message.Checksum checksum) {}

  @Override
  public void stalled(Message.Stalled stalled) {
    if (tables.selects(stalled.table())) {
      LOG.warn("{}: {}", stalled.table(), stalled.reason());
    }
  }

  @Override
  public void recopy(Message.Recopy recopy) {
    if (config.name().equals(recopy.connector())) {
      toCopyAgain.addAll(recopy.tables());
    }
  }

  private void atEnd(Consumer<Position> effect) {
    atEnd = atEnd == null ? effect : atEnd.andThen(effect);
  }

  /** The table whose rows a message changes; null if that gives no event. */
  private @Nullable PublishedTable changing(TableId id) {
    PublishedTable table = tables.changing(id, requireNonNull(position));
    if (table != null && table.missed() != null) {
      requireNoneMissed(id);
    }
    return table;
  }

  /** Precedes a table's events, so that the offset of its first one says that it has begun. */
  private PublishedTable begin(PublishedTable table) {
    return table.begun() ? table : tables.put(table.beginning());
  }

  private boolean describes(PublishedTable table, Message.Change change) {
    return (table.known() == PublishedTable.Known.DEFINITION || early.isSettled(change))
        && formats.of(table).layout().fingerprint().equals(change.fingerprint());
  }

  private PublishedTable admitting(PublishedTable table, @Nullable Row row) {
    return row == null || formats.of(table).admits(row)
        ? table
        : tables.put(table.allowingNullsOf(row));
  }

  private List<TableId> named(Statement statement) {
    if (statement instanceof Statement.DropDatabase drop) {
      return tables.names().stream().filter(id -> id.database().equals(drop.database())).toList();
    }
    return statement instanceof Statement.TableDdl change ? change.tables() : List.of();
  }

  private void requireNoneMissed(TableId table) {
    Missed missed = tables.missed(table);
    if (missed != null) {
      missing(
          table,
          "%s is back, and its topic may lack changes. %s".formatted(table, missed.reason()));
    }
  }

  /** Stops the task, or publishes the table's rows again if the user has chosen that. */
  private void missing(TableId table, String what) {
    if (config.failsOnMissingChanges()) {
      throw new Refusal(
          "%s Set %s=warn to go on and publish the table's rows again, with no event for a row that was deleted, or leave it out with table.exclude.list; then restart the task."
              .formatted(what, PublishConfig.FAILURE_MODE));
    } else if (toCopyAgain.add(table)) {
      LOG.warn("{} Its rows will be published again.", what);
    }
  }
}
