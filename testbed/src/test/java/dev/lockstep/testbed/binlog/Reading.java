package dev.lockstep.testbed.binlog;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.awaitility.Awaitility.await;

import dev.lockstep.common.ddl.LoggedStatement;
import dev.lockstep.common.mysql.Endpoint;
import dev.lockstep.common.position.FilePosition;
import dev.lockstep.common.position.Position;
import dev.lockstep.common.table.Layout;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.value.Row;
import dev.lockstep.source.binlog.BinlogProbe;
import dev.lockstep.source.binlog.BinlogReader;
import dev.lockstep.source.binlog.event.BinlogListener;
import dev.lockstep.source.binlog.event.Boundary;
import dev.lockstep.source.binlog.event.XaTransactions;
import dev.lockstep.source.server.SourceServer;
import dev.lockstep.testbed.server.Account;
import dev.lockstep.testbed.server.MySqlServer;
import java.sql.Connection;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.locks.ReentrantLock;
import org.apache.kafka.common.config.AbstractConfig;
import org.apache.kafka.common.config.ConfigDef;

/**
 * Runs a BinlogReader on its own thread, and records the listener's calls. Tables named "other" are
 * left out.
 */
final class Reading implements BinlogListener, AutoCloseable {
  final List<String> calls = new CopyOnWriteArrayList<>();
  final List<Position> ids = new CopyOnWriteArrayList<>();
  final List<Long> commitTimes = new CopyOnWriteArrayList<>();
  final List<Layout> layouts = new CopyOnWriteArrayList<>();
  final List<Boundary> commits = new CopyOnWriteArrayList<>();
  final List<Boundary> boundaries = new CopyOnWriteArrayList<>();
  volatile boolean caughtUp;

  /** Holding this lock blocks the listener at the start of the next transaction. */
  final ReentrantLock listenerLock = new ReentrantLock();

  private final Endpoint endpoint;
  private final BinlogReader reader;
  private final Thread thread = new Thread(this::run, "binlog-reading");
  private volatile Exception failure;

  interface Question<T> {
    T of(SourceServer server) throws Exception;
  }

  Reading(Endpoint endpoint, Position from) {
    this(endpoint, ask(endpoint, SourceServer::uuid), from);
  }

  Reading(Endpoint endpoint, String uuid, Position from) {
    this.endpoint = endpoint;
    this.reader =
        new BinlogReader(
            endpoint,
            uuid,
            from,
            ask(endpoint, SourceServer::collationNames),
            table -> !table.name().equals("other"),
            this,
            new BinlogProbe(endpoint, uuid)::requireSameFile,
            new XaTransactions(false, List.of()));
    thread.setDaemon(true);
    thread.start();
  }

  /** The source account on this server; the settings are pairs of a key and a value. */
  static Endpoint endpoint(MySqlServer server, String... settings) {
    return endpoint(server.port(), settings);
  }

  static Endpoint endpoint(int port, String... settings) {
    Map<String, String> config = new HashMap<>();
    config.put("database.hostname", "127.0.0.1");
    config.put("database.port", Integer.toString(port));
    config.put("database.user", Account.SOURCE.user());
    config.put("database.password", Account.SOURCE.password());
    for (int i = 0; i < settings.length; i += 2) {
      config.put(settings[i], settings[i + 1]);
    }
    return Endpoint.of(new AbstractConfig(Endpoint.define(new ConfigDef()), config, false));
  }

  static <T> T ask(Endpoint endpoint, Question<T> question) {
    try (Connection connection = endpoint.connect()) {
      return question.of(new SourceServer(connection));
    } catch (RuntimeException e) {
      throw e;
    } catch (Exception e) {
      throw new IllegalStateException(e);
    }
  }

  static Position now(Endpoint endpoint, boolean byGtid) {
    return ask(endpoint, server -> server.visibleMark(byGtid));
  }

  static void until(Callable<Boolean> condition) {
    await().pollInterval(Duration.ofMillis(5)).atMost(Duration.ofSeconds(40)).until(condition);
  }

  /** Waits until the server's binlog has been read to its present end. */
  Boundary toEnd() {
    FilePosition end = ask(endpoint, SourceServer::end);
    until(() -> failure != null || (!boundaries.isEmpty() && last().file().contains(end)));
    if (failure != null) {
      throw new AssertionError("The reader stopped", failure);
    }
    return last();
  }

  Boundary last() {
    return boundaries.get(boundaries.size() - 1);
  }

  /** Waits for the reader to stop; null if it returned. */
  Exception failure() {
    until(() -> !thread.isAlive());
    return failure;
  }

  private void run() {
    try {
      reader.run();
    } catch (Exception e) {
      failure = e;
    }
  }

  @Override
  public void begin(Position id, long commitMillis) {
    listenerLock.lock();
    try {
      calls.add("begin");
    } finally {
      listenerLock.unlock();
    }
    ids.add(id);
    commitTimes.add(commitMillis);
  }

  @Override
  public void row(Layout layout, Row before, Row after, boolean cascades) {
    calls.add(before == null ? "insert" : after == null ? "delete" : "update");
    layouts.add(layout);
  }

  @Override
  public void unreadable(TableId table, String reason, boolean cascades) {
    calls.add("unreadable: " + reason);
  }

  @Override
  public void statement(LoggedStatement statement) {
    calls.add(new String(statement.text(), UTF_8).split(" ")[0]);
  }

  @Override
  public void commit(Boundary end) {
    calls.add("commit");
    commits.add(end);
    boundaries.add(end);
  }

  @Override
  public void idle(Boundary at, boolean caughtUp) {
    boundaries.add(at);
    this.caughtUp = caughtUp;
  }

  @Override
  public void close() {
    reader.close();
    failure();
  }
}
