package dev.lockstep.publish.events;

import static java.util.Objects.requireNonNull;

import dev.lockstep.common.Refusal;
import dev.lockstep.common.ddl.Statement;
import dev.lockstep.common.ddl.Statements;
import dev.lockstep.common.position.Position;
import dev.lockstep.common.stream.Message;
import dev.lockstep.common.stream.Request;
import dev.lockstep.common.table.Layout;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.value.Row;
import dev.lockstep.publish.config.PublishConfig;
import dev.lockstep.publish.debezium.Heartbeats;
import dev.lockstep.publish.debezium.TableFormat;
import dev.lockstep.publish.debezium.TableFormats;
import dev.lockstep.publish.offset.PublishOffset;
import dev.lockstep.publish.read.Bookmark;
import dev.lockstep.publish.read.LookAhead;
import dev.lockstep.publish.read.Place;
import dev.lockstep.publish.read.StreamCursor;
import dev.lockstep.publish.read.WholeUnits;
import dev.lockstep.publish.tables.ColumnListReview;
import dev.lockstep.publish.tables.Missed;
import dev.lockstep.publish.tables.PublishedTable;
import dev.lockstep.publish.tables.PublishedTables;
import dev.lockstep.publish.tables.TableHistory;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import org.apache.kafka.connect.source.SourceRecord;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Turns whole units into events, on Connect's thread.
 *
 * <p>A restart reads the unit after the stored bookmark again, with the tables' stored states. So a
 * state that decides which events a unit has, such as a copy's progress, changes only after that
 * unit's last event.
 */
public final class Publisher {
  private static final Logger LOG = LoggerFactory.getLogger(Publisher.class);
  private static final int MAX_POLL_RECORDS = 2048;
  private static final long MAX_POLL_BYTES = 4 << 20;
  private static final long MAX_POLL_MILLIS = 200;

  /** After DDL a schema record comes unasked, usually well within this time. */
  private static final Duration DEFINITION_PATIENCE = Duration.ofSeconds(2);

  private final PublishConfig config;
  private final WholeUnits units;
  private final PublishedTables tables;
  private final TableFormats formats;
  private final EarlyChanges early;
  private final Outbox outbox;
  private final RowEvents events;
  private final CopyRequests requests;
  private final PublishMetrics metrics;
  private final InstantSource clock;
  private final long heartbeatMillis;

  /** Null once events may be published. */
  private @Nullable ColumnListReview review;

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
  private @Nullable Refusal refusal;

  /**
   * @param ahead a second cursor on the stream, for looking ahead
   * @param topicEnd the offset at which the stream ends now
   */
  public Publisher(
      PublishConfig config,
      PublishOffset from,
      WholeUnits units,
      StreamCursor ahead,
      long topicEnd,
      TableHistory history,
      PublishMetrics metrics,
      InstantSource clock)
      throws IOException, InterruptedException {
    this.config = config;
    this.units = units;
    this.metrics = metrics;
    this.clock = clock;
    this.tables =
        new PublishedTables(config, history, from.tables(), from.catalogFor(), from.captured());
    this.formats = new TableFormats(config, tables.names(), tables::selection);
    this.early = new EarlyChanges(tables, new LookAhead(ahead), clock);
    if (tables.needsReview()) {
      long next = from.bookmark().after().offset() + 1;
      review = new ColumnListReview(tables, units.fork(ahead), next, topicEnd, clock);
    }
    this.outbox = new Outbox(config.topic(), tables, from);
    this.events = new RowEvents(config, outbox, clock);
    this.requests = new CopyRequests(config.name(), clock);
    this.heartbeatMillis = config.heartbeatIntervalMillis();
    this.sourceTime = from.sourceTime();
    this.position = from.bookmark().sequencer().position();
  }

  /**
   * The next events, perhaps none. All that comes before a refusal is returned before it is thrown.
   */
  public List<SourceRecord> poll() throws IOException, InterruptedException {
    if (refusal != null) {
      throw refusal;
    }
    try {
      fill();
    } catch (Refusal e) {
      refusal = e;
    }
    metrics.rowsChanged().accept(changed);
    changed = 0;
    return outbox.take();
  }

  /** The offset of the last event that {@link #poll} has returned. */
  public PublishOffset offset() {
    return outbox.last();
  }

  /** The point up to which the stream is handled. */
  public Bookmark bookmark() {
    return outbox.bookmark();
  }

  /** What to ask the source for now, if anything. */
  public @Nullable Request request() {
    List<PublishedTable> copying = tables.copying();
    metrics.tablesToCopy().set(copying.size());
    if (review != null) {
      return requests.due(List.of(), review.needsCatalog(), review.offset());
    }
    Instant waiting = early.waitingSince();
    if (waiting != null && clock.instant().isAfter(waiting.plus(DEFINITION_PATIENCE))) {
      return requests.due(List.of(), true, early.offset());
    }
    return bookmark().sequencer().position() == null
        ? null
        : requests.due(copying, tables.catalogFor().isEmpty(), bookmark().after().offset() + 1);
  }

  private void fill() throws IOException, InterruptedException {
    long deadline = clock.millis() + MAX_POLL_MILLIS;
    if (review != null && !review.advance(deadline)) {
      return;
    }
    review = null;
    long bytes = 0;
    while (outbox.size() < MAX_POLL_RECORDS && bytes < MAX_POLL_BYTES) {
      WholeUnits.Item item = units.peek();
      if (item instanceof WholeUnits.End end) {
        endUnit(end.bookmark(), end.position());
        units.remove();
      } else if (item instanceof WholeUnits.Part part && take(part.message(), part.place())) {
        bytes += part.message().heapBytes();
        units.remove();
      } else if (clock.millis() > deadline
          || (item == null
              && !units.read(
                  outbox.size() > 0 ? Duration.ZERO : Duration.ofMillis(MAX_POLL_MILLIS)))) {
        return;
      }
    }
  }

  /** Returns false if the message must wait for its table's definition. */
  private boolean take(Message message, Place place) throws IOException, InterruptedException {
    if (message instanceof Message.Transactional part) {
      sourceTime = part.time();
      if (part.txn() != null) {
        events.begin(part.txn());
      }
    }
    if (message instanceof Message.Change change) {
      return change(change, place);
    } else if (message instanceof Message.Rows rows && chunk != null) {
      copied(rows, place);
    } else if (message instanceof Message.Range range) {
      beginChunk(range);
    } else if (message instanceof Message.Columns columns) {
      early.forget(List.of(columns.table()));
      tables.follow(columns, requireNonNull(position));
    } else if (message instanceof Message.Schemas schemas) {
      schemas(schemas);
    } else if (message instanceof Message.Resume resume) {
      atEnd(here -> tables.follow(resume.scope()));
    } else if (message instanceof Message.Ddl ddl) {
      ddl(ddl, place);
    } else if (message instanceof Message.Unreadable unreadable) {
      unreadable(unreadable);
    } else if (message instanceof Message.Recopy recopy
        && config.name().equals(recopy.connector())) {
      toCopyAgain.addAll(recopy.tables());
    } else if (message instanceof Message.Stalled stalled && tables.selects(stalled.table())) {
      LOG.warn("{}: {}", stalled.table(), stalled.reason());
    } else if (message instanceof Message.Heartbeat beat) {
      sourceTime = Math.max(sourceTime, beat.time());
      metrics.lastHeartbeat().set(clock.millis());
    }
    return true;
  }

  private void atEnd(Consumer<Position> effect) {
    atEnd = atEnd == null ? effect : atEnd.andThen(effect);
  }

  private void endUnit(Bookmark bookmark, Position here) throws IOException, InterruptedException {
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

  private boolean change(Message.Change change, Place place)
      throws IOException, InterruptedException {
    PublishedTable table = changing(change.table());
    if (table != null && table.columns().isEmpty() && !table.begun()) {
      // It has been set aside since before it was first seen. Its copy will cover this change.
      table = null;
    } else if (table != null && !describes(table, change)) {
      table = early.settle(table, change, place);
      if (table == null) {
        return false;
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
    return true;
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

  private void beginChunk(Message.Range range) {
    PublishedTable table = tables.get(range.chunk().table());
    if (table != null && table.continuesWith(range.chunk())) {
      if (range.withoutVirtual()) {
        formats.of(table).requireNoVirtualColumn();
      }
      chunk = range.chunk();
    }
  }

  private void copied(Message.Rows rows, Place place) throws IOException, InterruptedException {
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

  private void schemas(Message.Schemas schemas) {
    atEnd(
        here -> {
          tables.follow(schemas, here);
          schemas.tables().forEach(table -> requireNoneMissed(table.definition().id()));
          schemas.setAside().forEach(aside -> requireNoneMissed(aside.table()));
        });
  }

  private void ddl(Message.Ddl ddl, Place place) throws IOException, InterruptedException {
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

  private List<TableId> named(Statement statement) {
    if (statement instanceof Statement.DropDatabase drop) {
      return tables.names().stream().filter(id -> id.database().equals(drop.database())).toList();
    }
    return statement instanceof Statement.TableDdl change ? change.tables() : List.of();
  }

  private void unreadable(Message.Unreadable unreadable) {
    if (changing(unreadable.table()) != null) {
      missing(
          unreadable.table(),
          "Changes of %s are missing from the stream. %s"
              .formatted(unreadable.table(), unreadable.reason()));
    }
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
