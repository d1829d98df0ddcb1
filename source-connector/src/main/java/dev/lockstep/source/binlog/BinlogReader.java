package dev.lockstep.source.binlog;

import dev.lockstep.common.Refusal;
import dev.lockstep.common.mysql.Endpoint;
import dev.lockstep.common.mysql.Failures;
import dev.lockstep.common.position.Position;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.task.Backoff;
import dev.lockstep.source.binlog.event.BinlogListener;
import dev.lockstep.source.binlog.event.Boundary;
import dev.lockstep.source.binlog.event.Event;
import dev.lockstep.source.binlog.event.TableMaps;
import dev.lockstep.source.binlog.event.TransactionAssembler;
import dev.lockstep.source.binlog.event.XaTransactions;
import java.io.IOException;
import java.util.function.IntFunction;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Follows a server's binlog over one connection. To go on after a failure, make a new reader. */
public final class BinlogReader implements AutoCloseable {
  private static final int HEARTBEATS_PER_PROBE = 50;

  /** As {@link BinlogProbe#requireSameFile}, on a connection of its own. */
  public interface FileCheck {
    void requireSameFile(Boundary read) throws IOException, InterruptedException;
  }

  private final Endpoint endpoint;
  private final FileCheck files;
  private final String expectedServerUuid;
  private final Position from;
  private final TransactionAssembler assembler;
  private long heartbeats;
  private volatile boolean closed;
  private volatile @Nullable DumpConnection connection;

  /**
   * @param captured its result is cached for each table map, so it must not change
   */
  public BinlogReader(
      Endpoint endpoint,
      String expectedServerUuid,
      Position from,
      IntFunction<String> collationNames,
      Predicate<TableId> captured,
      BinlogListener listener,
      FileCheck files,
      XaTransactions xa) {
    this.files = files;
    this.endpoint = endpoint;
    this.expectedServerUuid = expectedServerUuid;
    this.from = from;
    this.assembler =
        new TransactionAssembler(from, new TableMaps(collationNames, captured), listener, xa);
  }

  /**
   * Calls the listener on this thread, and returns only after {@link #close}. What the listener
   * throws comes out unchanged.
   *
   * @throws IOException if the connection is lost or stalls, or the server shuts down
   * @throws Refusal if the binlog cannot be read from here, or holds what cannot be replicated
   */
  public void run() throws IOException, InterruptedException {
    if (closed) {
      return;
    }
    try (DumpConnection dump = DumpConnection.open(endpoint, expectedServerUuid, from, true)) {
      connection = dump;
      if (!closed) {
        throw dump.read(this::acceptUntilInterrupted, assembler::located);
      }
    } catch (IOException e) {
      if (!closed) {
        throw e;
      }
    }
  }

  private @Nullable InterruptedException acceptUntilInterrupted(Event event) throws IOException {
    try {
      requireSameHistory(event);
      assembler.accept(event);
    } catch (InterruptedException e) {
      return e;
    }
    return !closed && Thread.interrupted() ? new InterruptedException() : null;
  }

  private void requireSameHistory(Event event) throws IOException, InterruptedException {
    Boundary last = assembler.lastBoundary();
    if (last == null || !mayHideAReset(event, last)) {
      return;
    }
    Backoff backoff = Backoff.forServer();
    // A heartbeat carries nothing, and a later one has the check repeated.
    while (!tryCheck(last) && event.type() != Event.HEARTBEAT) {
      backoff.sleep();
    }
  }

  /** Returns false if the server has no free connection, which is no reason to give up this one. */
  private boolean tryCheck(Boundary last) throws IOException, InterruptedException {
    try {
      files.requireSameFile(last);
      return true;
    } catch (Refusal e) {
      throw assembler.located(e);
    } catch (IOException e) {
      if (Failures.isNoFreeConnection(e)) {
        return false;
      }
      throw e;
    }
  }

  /**
   * A server does not end its dumps when its binlog is reset. If the new binlog reuses the name of
   * the file that a dump waits in, as it does for file 1, the dump goes on sending heartbeats and
   * then continues with the new binlog's next file.
   */
  private boolean mayHideAReset(Event event, Boundary last) {
    if (event.type() == Event.HEARTBEAT) {
      return last.file().fileNumber() == 1 && ++heartbeats % HEARTBEATS_PER_PROBE == 0;
    }
    return event.type() == Event.ROTATE && event.isArtificial();
  }

  /** Safe from any thread. It does not wake a listener that blocks. */
  @Override
  public void close() {
    closed = true;
    DumpConnection open = connection;
    if (open != null) {
      open.close();
    }
  }
}
