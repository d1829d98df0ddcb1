package dev.lockstep.source.binlog.event;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.lockstep.common.Refusal;
import dev.lockstep.common.TableRefusal;
import dev.lockstep.common.ddl.LoggedStatement;
import dev.lockstep.common.position.FilePosition;
import dev.lockstep.common.position.GtidSet;
import dev.lockstep.common.position.Position;
import dev.lockstep.common.table.Layout;
import dev.lockstep.common.value.ByteReader;
import dev.lockstep.source.binlog.event.Payloads.Handler;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Turns events into calls on the listener, and refuses what cannot be replicated. It does no I/O. A
 * refused group never commits, so the last boundary that the listener saw lies before it.
 */
public final class TransactionAssembler {
  private enum State {
    BETWEEN_GROUPS,
    /** After the GTID: BEGIN follows, or one statement that is the whole group. */
    OPENED,
    IN_TRANSACTION
  }

  private interface Call {
    void run() throws InterruptedException;
  }

  private final Map<Integer, Handler> handlers = handlers();
  private final FileCursor cursor = new FileCursor();
  private final GtidEvents gtids = new GtidEvents();
  private final Payloads payloads = new Payloads();
  private final TableMaps tables;
  private final BinlogListener listener;
  private final XaTransactions xa;

  /** The position of the last transaction boundary. */
  private Position position;

  private Position groupEnd;
  private Position groupId;
  private long commitMillis;
  private boolean hasCapturedRows;
  private State state = State.BETWEEN_GROUPS;
  private @Nullable Boundary last;
  private boolean listenerFailed;

  public TransactionAssembler(
      Position from, TableMaps tables, BinlogListener listener, XaTransactions xa) {
    this.xa = xa;
    this.position = from;
    this.groupEnd = from;
    this.groupId = from;
    this.tables = tables;
    this.listener = listener;
  }

  public void accept(Event event) throws InterruptedException {
    try {
      cursor.verify(event);
      route(event);
    } catch (RuntimeException e) {
      throw listenerFailed ? e : located(e);
    }
  }

  public @Nullable Boundary lastBoundary() {
    return last;
  }

  /**
   * Adds the reader's position to a failure. Only a refusal's message is kept, since any other may
   * contain row values.
   */
  public Refusal located(RuntimeException failure) {
    String where = "'" + position + "'";
    if (position.isGtids() && last != null) {
      where += " (" + last.file() + ")";
    }
    if (state != State.BETWEEN_GROUPS && groupId.isGtids()) {
      where += ", before transaction " + groupId;
    }
    RuntimeException reason =
        failure instanceof Refusal ? failure : ByteReader.damaged("it cannot be decoded");
    return new Refusal(
        reason.getMessage() + " The source stopped at position " + where + ".", failure);
  }

  private void route(Event event) throws InterruptedException {
    int type = event.type();
    if (type == Event.HEARTBEAT) {
      long before = cursor.offset();
      if (state == State.BETWEEN_GROUPS && position.isGtids()) {
        cursor.follow(event);
      }
      idle(cursor.offset() == before);
    } else if (type == Event.ROTATE && event.isArtificial()) {
      require(State.BETWEEN_GROUPS);
      cursor.open(event);
    } else if (type == Event.FORMAT_DESCRIPTION) {
      require(State.BETWEEN_GROUPS);
      cursor.describe(event);
      idle(false);
    } else {
      boolean wanted = hasReachedStart();
      cursor.pass(event);
      if (wanted && type == Event.TRANSACTION_PAYLOAD) {
        require(State.OPENED);
        payloads.unpack(event, this::handle);
      } else if (wanted) {
        handle(event);
      } else {
        idle(false);
      }
    }
  }

  /**
   * False while the dump is still before a start offset past 4 GiB, which does not fit in a dump
   * request.
   */
  private boolean hasReachedStart() {
    return last != null
        || !(position instanceof FilePosition start)
        || cursor.position().contains(start);
  }

  /** A map rather than a switch, which the JIT would inline and compile again in each caller. */
  private Map<Integer, Handler> handlers() {
    Map<Integer, Handler> table = new HashMap<>();
    put(table, this::open, Event.GTID, Event.TAGGED_GTID, Event.ANONYMOUS_GTID);
    put(table, this::query, Event.QUERY);
    put(table, this::load, Event.EXECUTE_LOAD_QUERY);
    put(table, this::tableMap, Event.TABLE_MAP);
    put(
        table,
        this::rows,
        Event.WRITE_ROWS,
        Event.UPDATE_ROWS,
        Event.DELETE_ROWS,
        Event.WRITE_ROWS_V1,
        Event.UPDATE_ROWS_V1,
        Event.DELETE_ROWS_V1,
        Event.PARTIAL_UPDATE_ROWS);
    put(table, this::xid, Event.XID);
    put(table, this::xaPrepare, Event.XA_PREPARE);
    put(
        table,
        event -> {
          throw Unreplicable.incident();
        },
        Event.INCIDENT);
    // These events change no row, or only give context to a statement that the listener receives.
    put(
        table,
        event -> idle(false),
        Event.STOP,
        Event.ROTATE,
        Event.PREVIOUS_GTIDS,
        Event.ROWS_QUERY,
        Event.TRANSACTION_CONTEXT,
        Event.VIEW_CHANGE,
        Event.INTVAR,
        Event.RAND,
        Event.USER_VAR,
        Event.BEGIN_LOAD_QUERY,
        Event.APPEND_BLOCK,
        Event.DELETE_FILE);
    return table;
  }

  private static void put(Map<Integer, Handler> table, Handler handler, int... types) {
    for (int type : types) {
      table.put(type, handler);
    }
  }

  private void handle(Event event) throws InterruptedException {
    Handler handler = handlers.get(event.type());
    if (handler != null) {
      handler.accept(event);
    } else if (event.isIgnorable()) {
      idle(false);
    } else {
      throw Unreplicable.unknownEvent(event.type());
    }
  }

  private void load(Event event) throws InterruptedException {
    require(State.IN_TRANSACTION);
    statement(queryOf(event));
  }

  private void tableMap(Event event) {
    require(State.IN_TRANSACTION);
    tables.note(event);
  }

  private void xid(Event event) throws InterruptedException {
    require(State.IN_TRANSACTION);
    commit();
  }

  private void open(Event event) {
    require(State.BETWEEN_GROUPS);
    GtidEvents.Gtid gtid = gtids.decode(event);
    if (position instanceof GtidSet executed) {
      if (event.type() == Event.ANONYMOUS_GTID) {
        throw Unreplicable.anonymous();
      }
      groupId = GtidSet.EMPTY.with(gtid.origin(), gtid.number());
      groupEnd = executed.with(gtid.origin(), gtid.number());
    } else {
      groupId = cursor.position();
    }
    commitMillis = gtid.commitMillis();
    hasCapturedRows = false;
    tables.nextGroup();
    state = State.OPENED;
  }

  /** The server logs transaction control in a fixed spelling, whatever the client sent. */
  private void query(Event event) throws InterruptedException {
    QueryEvent query = queryOf(event);
    if (query.textStartsWith("XA ")) {
      xaStatement(new String(query.statement().text(), ISO_8859_1));
      return;
    }
    if (state == State.OPENED) {
      callListener(() -> listener.begin(groupId, commitMillis));
      if (query.textIs("BEGIN")) {
        state = State.IN_TRANSACTION;
      } else {
        statement(query);
        commit();
      }
      return;
    }
    require(State.IN_TRANSACTION);
    boolean rollback = query.textIs("ROLLBACK");
    boolean partialRollback = query.textStartsWith("ROLLBACK TO ");
    if (hasCapturedRows && (rollback || partialRollback)) {
      throw Unreplicable.rollback();
    }
    if (rollback || query.textIs("COMMIT")) {
      commit();
    } else if (!partialRollback && !query.textStartsWith("SAVEPOINT ")) {
      statement(query);
    }
  }

  /**
   * A two-phase transaction is two groups: its changes up to XA PREPARE, and later its outcome
   * alone.
   */
  private void xaStatement(String text) throws InterruptedException {
    xa.requireAllowed();
    if (text.startsWith("XA END ")) {
      require(State.IN_TRANSACTION);
      return;
    }
    require(State.OPENED);
    boolean starts = xa.read(text);
    callListener(() -> listener.begin(groupId, commitMillis));
    if (starts) {
      state = State.IN_TRANSACTION;
    } else {
      commit();
    }
  }

  private void xaPrepare(Event event) throws InterruptedException {
    xa.requireAllowed();
    require(State.IN_TRANSACTION);
    boolean onePhase = event.body().u8() != 0;
    xa.prepare(onePhase);
    commit();
  }

  private QueryEvent queryOf(Event event) {
    return new QueryEvent(
        event.bytes(),
        event.start() + Event.HEADER,
        event.end(),
        event.seconds(),
        cursor.postHeaderLength(event.type()));
  }

  private void statement(QueryEvent query) throws InterruptedException {
    LoggedStatement statement = query.statement();
    callListener(() -> listener.statement(statement));
  }

  private void rows(Event event) throws InterruptedException {
    require(State.IN_TRANSACTION);
    TableMaps.Table table = tables.of(event);
    if (table.layout == null && table.unreadable == null) {
      return;
    }
    if (xa.isOpen()) {
      throw Unreplicable.xaOn(table.id);
    }
    if (event.type() == Event.PARTIAL_UPDATE_ROWS) {
      throw Unreplicable.partialJson(table.id);
    }
    hasCapturedRows = true;
    String unreadable = table.layout == null ? table.unreadable : decode(table.layout, event);
    if (unreadable != null) {
      callListener(() -> listener.unreadable(table.id, unreadable, RowsEvent.mayCascade(event)));
    }
  }

  /** Returns why a row cannot be decoded, or null once the listener has all of them. */
  private @Nullable String decode(Layout layout, Event event) throws InterruptedException {
    try {
      RowsEvent.decode(
          layout,
          event.type(),
          event.bytes(),
          event.start() + Event.HEADER,
          event.end(),
          (before, after, cascades) ->
              callListener(() -> listener.row(layout, before, after, cascades)));
      return null;
    } catch (TableRefusal e) {
      if (listenerFailed) {
        throw e;
      }
      return e.reason();
    }
  }

  private void commit() throws InterruptedException {
    state = State.BETWEEN_GROUPS;
    if (position.isGtids()) {
      position = groupEnd;
    }
    Boundary end = boundary();
    callListener(() -> listener.commit(end));
  }

  private void idle(boolean caughtUp) throws InterruptedException {
    if (state == State.BETWEEN_GROUPS && cursor.isDescribed() && hasReachedStart()) {
      Boundary at = boundary();
      callListener(() -> listener.idle(at, caughtUp));
    }
  }

  private Boundary boundary() {
    FilePosition file = cursor.position();
    if (position instanceof FilePosition) {
      position = file;
    }
    last = new Boundary(position, file, cursor.created(), xa.prepared());
    return last;
  }

  private void require(State expected) {
    if (state != expected) {
      throw Unreplicable.outOfOrder();
    }
  }

  private void callListener(Call call) throws InterruptedException {
    listenerFailed = true;
    call.run();
    listenerFailed = false;
  }
}
