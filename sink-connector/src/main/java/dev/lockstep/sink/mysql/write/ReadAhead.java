package dev.lockstep.sink.mysql.write;

import dev.lockstep.common.mysql.ServerStatus;
import dev.lockstep.common.rows.Sql;
import dev.lockstep.sink.destination.DestinationException;
import java.sql.SQLException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.function.Consumer;

/**
 * Runs a batch's steps. While the target has to fetch pages from its disk, other connections first
 * read the index entries that the next rows will touch, so that the waits overlap.
 *
 * <p>Those reads lock no row, and nothing depends on their results.
 */
public final class ReadAhead {
  /**
   * The pages of all slices that are read ahead must stay in even a small buffer pool until they
   * are written.
   */
  private static final int SLICE_ROWS = 32;

  /**
   * After each round of rows, the server's page reads decide about the next. A batch's rounds grow
   * from the first size to the last, since asking costs as much as writing some dozens of rows.
   */
  private static final int FIRST_ROUND_ROWS = 500;

  private static final int MAX_ROUND_ROWS = 8_000;

  /** Fewer rows are written before other connections could have helped. */
  private static final int MIN_ROWS = 32;

  /** With fewer page reads than one for so many rows, reading ahead costs more than it saves. */
  private static final int ROWS_PER_PAGE_READ = 50;

  /** Connections that run queries beside the writing one. */
  public interface Readers {
    Readers NONE =
        new Readers() {
          @Override
          public int open() {
            return 0;
          }

          @Override
          public Future<Boolean> read(int number, Consumer<Sql> query) {
            return CompletableFuture.completedFuture(false);
          }
        };

    /** Opens as many as there is room for, and returns their number. */
    int open() throws SQLException;

    /** The result says whether the query ran. */
    Future<Boolean> read(int number, Consumer<Sql> query) throws SQLException;
  }

  private final RowWriter writer;
  private final Readers readers;
  private boolean waitsForDisk;

  /** The server's count when it was last asked, and the rows written since; -1 before that. */
  private long pageReads = -1;

  private long rowsSince;

  ReadAhead(RowWriter writer, Readers readers) {
    this.writer = writer;
    this.readers = readers;
  }

  void run(List<WriteStep> steps) {
    List<WriteStep> round = new ArrayList<>();
    int roundRows = FIRST_ROUND_ROWS;
    int rows = 0;
    for (WriteStep step : steps) {
      int from = 0;
      do {
        int to = Math.min(step.rows().size(), from + roundRows - rows);
        round.add(step.part(from, to));
        rows += to - from;
        from = to;
        if (rows == roundRows) {
          runRound(round, rows);
          round.clear();
          rows = 0;
          roundRows = Math.min(MAX_ROUND_ROWS, 4 * roundRows);
        }
      } while (from < step.rows().size());
    }
    runRound(round, rows);
  }

  private void runRound(List<WriteStep> steps, int rows) {
    rowsSince += rows;
    if (rows < MIN_ROWS) {
      steps.forEach(WriteStep::run);
      return;
    }
    try {
      if (pageReads < 0) {
        pageReads = ServerStatus.pageReads(writer.connection());
        rowsSince = rows;
      }
      int connections = waitsForDisk ? readers.open() : 0;
      if (connections == 0) {
        steps.forEach(WriteStep::run);
      } else {
        runBehind(
            connections, steps.stream().flatMap(step -> step.slices(SLICE_ROWS).stream()).toList());
      }
      if (rowsSince >= FIRST_ROUND_ROWS) {
        long now = ServerStatus.pageReads(writer.connection());
        waitsForDisk = (now - pageReads) * ROWS_PER_PAGE_READ > rowsSince;
        pageReads = now;
        rowsSince = 0;
      }
    } catch (SQLException | ExecutionException e) {
      throw new DestinationException(e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new DestinationException(e);
    }
  }

  private void runBehind(int connections, List<WriteStep> slices)
      throws SQLException, ExecutionException, InterruptedException {
    Deque<Future<Boolean>> reads = new ArrayDeque<>();
    boolean reading = true;
    int next = 0;
    for (WriteStep slice : slices) {
      for (; reading && next < slices.size() && reads.size() < 2 * connections; next++) {
        WriteStep ahead = slices.get(next);
        reads.add(
            ahead.rows().isEmpty()
                ? CompletableFuture.completedFuture(true)
                : readers.read(
                    next % connections, new IndexProbes(ahead, writer.sql(ahead.table()))::query));
      }
      if (!reads.isEmpty()) {
        reading &= reads.remove().get();
      }
      slice.run();
    }
  }
}
