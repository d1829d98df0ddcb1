package dev.lockstep.sink.mysql;

import dev.lockstep.common.table.TableId;
import dev.lockstep.sink.destination.DestinationException;
import dev.lockstep.sink.destination.TargetSchema.NewTable;
import dev.lockstep.sink.mysql.ddl.ParallelCreation;
import dev.lockstep.sink.state.Committer;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;

/** Creates many tables on the copy connections, which a task that takes the target over kills. */
record TableCreator(SpareConnections spares, Executor background) {

  private static final int MAX_SESSIONS = 4;

  /** Opening a session costs about as much as creating a few tables. */
  private static final int MIN_TABLES_PER_SESSION = 4;

  Set<TableId> create(List<NewTable> tables, Committer fence) throws InterruptedException {
    int wanted =
        Math.min(
            tables.size() / MIN_TABLES_PER_SESSION, Math.min(MAX_SESSIONS, spares.maxForCopy()));
    if (wanted < 2) {
      return Set.of();
    }
    List<SpareConnections.Spare> sessions = Jdbc.get(() -> open(wanted));
    fence.commit();
    ParallelCreation creation = new ParallelCreation(tables);
    List<Future<List<TableId>>> jobs =
        sessions.stream()
            .map(
                spare ->
                    spare.submit(() -> Jdbc.get(() -> creation.work(spare.connection)), background))
            .toList();
    Set<TableId> created = new HashSet<>();
    for (Future<List<TableId>> job : jobs) {
      try {
        created.addAll(job.get());
      } catch (ExecutionException e) {
        throw e.getCause() instanceof RuntimeException cause ? cause : new DestinationException(e);
      }
    }
    return created;
  }

  private List<SpareConnections.Spare> open(int wanted) throws SQLException {
    List<SpareConnections.Spare> sessions = new ArrayList<>();
    for (int number = 0; number < wanted; number++) {
      SpareConnections.Spare spare = spares.forCopy(number);
      if (spare != null) {
        sessions.add(spare);
      }
    }
    return sessions;
  }
}
