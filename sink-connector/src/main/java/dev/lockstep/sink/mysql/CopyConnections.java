package dev.lockstep.sink.mysql;

import dev.lockstep.common.mysql.ServerStatus;
import dev.lockstep.common.rows.Sql;
import dev.lockstep.sink.destination.CopiedChunk;
import dev.lockstep.sink.mysql.write.ReadAhead;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.IntFunction;

/**
 * An attempt's copy connections, which also read ahead while they have no chunks to write. Only the
 * apply thread calls this.
 */
final class CopyConnections implements ReadAhead.Readers {
  private static final long SAMPLE_NANOS = TimeUnit.SECONDS.toNanos(1);

  private final Connection main;
  private final SpareConnections spares;
  private final int busyThreads;
  private final IntFunction<CopyConnection> starter;
  private final Map<Integer, CopyConnection> started = new HashMap<>();
  private long sampledAt = System.nanoTime() - SAMPLE_NANOS;
  private boolean busy;

  CopyConnections(
      Connection main,
      SpareConnections spares,
      int busyThreads,
      IntFunction<CopyConnection> starter) {
    this.main = main;
    this.spares = spares;
    this.busyThreads = busyThreads;
    this.starter = starter;
  }

  /** How many should be used now. */
  int wanted() throws SQLException {
    if (System.nanoTime() - sampledAt >= SAMPLE_NANOS) {
      sampledAt = System.nanoTime();
      busy = ServerStatus.threadsRunning(main) > busyThreads;
    }
    return busy ? 1 : spares.maxForCopy();
  }

  Future<?> copy(int number, CopiedChunk chunk, long checkpointOffset) throws SQLException {
    return at(number)
        .submit(SpareConnections.required(spares.forCopy(number)), chunk, checkpointOffset);
  }

  @Override
  public int open() throws SQLException {
    int open = 0;
    for (int wanted = wanted(); open < wanted && spares.forReadAhead(open) != null; ) {
      open++;
    }
    return open;
  }

  @Override
  public Future<Boolean> read(int number, Consumer<Sql> query) throws SQLException {
    SpareConnections.Spare spare = spares.forReadAhead(number);
    return spare == null ? CompletableFuture.completedFuture(false) : at(number).read(spare, query);
  }

  private CopyConnection at(int number) {
    return started.computeIfAbsent(number, starter::apply);
  }
}
