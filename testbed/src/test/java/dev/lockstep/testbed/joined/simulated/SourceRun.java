package dev.lockstep.testbed.joined.simulated;

import dev.lockstep.common.ddl.Logged;
import dev.lockstep.common.ddl.LoggedStatement;
import dev.lockstep.common.ddl.ParsedDdl;
import dev.lockstep.common.ddl.Statement.TableDdl;
import dev.lockstep.common.ddl.Statements;
import dev.lockstep.common.position.Position;
import dev.lockstep.common.stream.Image;
import dev.lockstep.common.stream.Message;
import dev.lockstep.common.stream.Request;
import dev.lockstep.common.table.LayoutText;
import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.common.table.TableFilter;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.task.Gauges;
import dev.lockstep.common.value.Row;
import dev.lockstep.sink.memory.MemorySql;
import dev.lockstep.source.binlog.event.Boundary;
import dev.lockstep.source.emit.StreamLock;
import dev.lockstep.source.metrics.SourceMetrics;
import dev.lockstep.source.offset.Cursor;
import dev.lockstep.source.plan.ChangeWindows;
import dev.lockstep.source.plan.RequestDeduplicator;
import dev.lockstep.source.plan.RequestHandler;
import dev.lockstep.source.plan.ScanScheduler;
import dev.lockstep.source.plan.SchemaCache;
import dev.lockstep.source.plan.SinkShapes;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.function.LongConsumer;

/**
 * One binlog connection of a source task. The product's package {@code source.plan} makes all of
 * its plans. This class, {@link SchemaRead} and {@link ChunkRead} stand for the threads that would
 * talk to MySQL, as steps that the schedule takes in any order.
 */
final class SourceRun {
  private static final SourceMetrics METRICS = SourceMetrics.in(new Gauges("source", "simulated"));

  record Settings(TableFilter scope, long checksumInterval, boolean copiesOnRequest) {}

  final Settings settings;
  final SourceServer server;
  final Producer producer;
  final Clock clock;
  final SchemaCache schemas = new SchemaCache();
  final ChangeWindows windows = new ChangeWindows(schemas);
  final RequestDeduplicator deduplicator;
  final ScanScheduler scheduler;
  final SinkShapes shapes;

  /** There is one thread, so it holds the stream's lock all the time. */
  StreamLock.Held held;

  private final StreamLock lock = new StreamLock();
  private final Kafka kafka;
  private final RequestHandler requests;
  private final SchemaRead schemaRead = new SchemaRead(this);
  private final List<ChunkRead> chunkReads;
  private final Set<TableId> columnsTold = new HashSet<>();
  private final List<Message.Recopy> recopies = new ArrayList<>();
  private int read;
  private int nextRequest;

  /** The run has seen all that was committed by this time; 0 until it has seen anything. */
  private long readTime;

  SourceRun(
      Settings settings,
      SourceServer server,
      Kafka kafka,
      Producer producer,
      Clock clock,
      Random random) {
    this.settings = settings;
    this.server = server;
    this.kafka = kafka;
    this.producer = producer;
    this.clock = clock;
    Cursor cursor = producer.emitted().cursor();
    deduplicator = new RequestDeduplicator(kafka.records.size(), cursor);
    scheduler = new ScanScheduler(schemas, cursor, settings.checksumInterval(), METRICS, clock);
    shapes = new SinkShapes(clock);
    requests = new RequestHandler(schemas, scheduler, deduplicator, shapes);
    chunkReads = List.of(new ChunkRead(this, random), new ChunkRead(this, random));
    nextRequest = kafka.requests.size();
    moveTo(producer.emitted().at());
    producer.beginRun();
    Position head = server.transaction(server.head()).end();
    producer.control(
        new Message.Resume(
            held.position(), SourceServer.UUID, head, kafka.records.size(), settings.scope(), null),
        producer.emitted());
  }

  private void moveTo(int transaction) {
    read = transaction;
    try {
      (held == null ? lock.acquireForBinlog() : held)
          .closeAt(
              new Boundary(
                  server.transaction(read).end(), SourceServer.inFile(read, 100), 0, List.of()));
      held = lock.acquireForBinlog();
    } catch (InterruptedException e) {
      throw new IllegalStateException(e);
    }
  }

  boolean hasReached(int transaction) {
    return read >= transaction;
  }

  /** Returns false if there is none to read. */
  boolean readTransaction() {
    if (hasReached(server.head())) {
      return false;
    }
    emitParts(Integer.MAX_VALUE);
    moveTo(read + 1);
    readTime = Math.max(readTime, server.transaction(read).time());
    chunkReads.forEach(ChunkRead::boundaryReached);
    return true;
  }

  /** Ends the run after up to so many changes of the next transaction, and before its last one. */
  void loseConnection(int changes) {
    if (!hasReached(server.head()) && !server.transaction(read + 1).changes().isEmpty()) {
      emitParts(Math.min(changes, captured(server.transaction(read + 1)).size() - 1));
    }
  }

  private List<MemorySql.Change> captured(SourceServer.Transaction transaction) {
    return transaction.changes().stream()
        .filter(change -> settings.scope().matches(change.layout().table()))
        .toList();
  }

  private void emitParts(int maxChanges) {
    SourceServer.Transaction transaction = server.transaction(read + 1);
    List<MemorySql.Change> changes = captured(transaction);
    if (transaction.ddl() != null) {
      emitDdl(transaction, changes.isEmpty());
    }
    for (int i = 0; i < Math.min(changes.size(), maxChanges); i++) {
      MemorySql.Change row = changes.get(i);
      TableId table = row.layout().table();
      boolean last = i == changes.size() - 1;
      if (columnsTold.add(table)) {
        producer.control(
            new Message.Columns(table, LayoutText.of(row.layout())), offsetAfter(false));
      }
      windows.changed(held, transaction.id(), row.layout(), row.before(), row.after(), true);
      producer.change(
          row.layout(),
          new Message.Change(
              table,
              row.layout().fingerprint(),
              image(row.before()),
              image(row.after()),
              true,
              transaction.time(),
              i == 0 ? transaction.id() : null,
              last ? transaction.end() : null),
          offsetAfter(last));
    }
  }

  private static Image image(Row row) {
    return row == null ? null : new Image.Plain(row);
  }

  private Producer.Offset offsetAfter(boolean endOfTransaction) {
    return endOfTransaction ? producer.emitted().at(read + 1) : producer.emitted();
  }

  private void emitDdl(SourceServer.Transaction transaction, boolean last) {
    LoggedStatement statement = Logged.of(transaction.ddl());
    TableDdl ddl = (TableDdl) Statements.classify(statement);
    ddl.tables().forEach(columnsTold::remove);
    if (plan(statement, ddl, transaction.id())) {
      Position end = last ? transaction.end() : null;
      producer.control(
          new Message.Ddl(statement, null, transaction.time(), transaction.id(), end, false),
          offsetAfter(last));
    }
  }

  /** Tells the planner of DDL as {@code StatementHandler} does. Returns whether sinks need it. */
  private boolean plan(LoggedStatement statement, TableDdl ddl, Position id) {
    TableDefinition before = schemas.definition(ddl.tables().get(0));
    List<TableId> captured = ddl.tables().stream().filter(settings.scope()::matches).toList();
    if (ddl.kind() == TableDdl.Kind.TRUNCATE) {
      windows.truncated(held, id, captured.get(0));
      schemas.truncated(captured.get(0));
      return true;
    }
    List<TableId> redefined = new ArrayList<>(schemas.referringTo(ddl.tables()));
    boolean renamesParent =
        ddl.changesNames() && (schemas.renamed(ddl.tables()) || !redefined.isEmpty());
    redefined.addAll(captured);
    windows.redefined(held, redefined);
    schemas.invalidate(redefined);
    scheduler.retryNow(redefined);
    boolean replayable =
        before == null ? ddl.replayable() : ParsedDdl.of(statement, before).ddl().replayable();
    if (!replayable
        || (captured.size() < ddl.tables().size() && ddl.kind() != TableDdl.Kind.DROP)) {
      captured.forEach(scheduler::copyAgain);
    }
    return !captured.isEmpty() || renamesParent;
  }

  /** Returns false if the thread that reads definitions has nothing to do, or must wait. */
  boolean readSchemas() {
    return schemaRead.step();
  }

  /** Returns false if that one of the threads that read chunks has nothing to do, or must wait. */
  boolean readChunk(int thread) {
    return schemas.announced() && chunkReads.get(thread % chunkReads.size()).step();
  }

  void serveRequests() {
    while (schemas.announced() && nextRequest < kafka.requests.size()) {
      Request request = kafka.requests.get(nextRequest++);
      List<TableId> recopied = requests.serve(request);
      if (!recopied.isEmpty()) {
        recopies.add(new Message.Recopy(recopied, request.connector()));
      }
    }
  }

  /** An operator's recopy follows the complete schema record that it has asked for. */
  void catalogWritten() {
    for (Message.Recopy recopy : recopies) {
      control(recopy);
      recopy.tables().forEach(scheduler::copyAgain);
    }
    recopies.clear();
  }

  /** The server says that it has nothing more to send, if that is so. */
  void idle() {
    readTime = hasReached(server.head()) ? clock.millis() : readTime;
    heartbeat();
  }

  void heartbeat() {
    producer.control(
        new Message.Heartbeat(held.position(), SourceServer.UUID, readTime, null, null),
        producer.emitted().at(read));
  }

  void control(Message message) {
    control(message, producer.emitted().cursor(), offset -> {});
  }

  /** Writes a message at the reader's boundary, which sinks must be told first. */
  void control(Message message, Cursor cursor, LongConsumer onAck) {
    if (producer.emitted().at() != read) {
      heartbeat();
    }
    producer.control(message, producer.emitted().with(cursor), onAck);
  }
}
