package dev.lockstep.admin.cutover;

import dev.lockstep.admin.Failure;
import dev.lockstep.admin.Poller;
import dev.lockstep.admin.connect.Cluster;
import dev.lockstep.admin.connect.Connector;
import dev.lockstep.admin.connect.Role;
import dev.lockstep.admin.follow.Handover;
import dev.lockstep.common.state.CutoverStep;
import dev.lockstep.common.state.StateDatabases;
import dev.lockstep.common.state.StateRepository;
import dev.lockstep.common.state.StoredSink;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Optional;

/** Tells a rerun that its move has ended. Each method returns the new side's address if it has. */
public final class FinishedMove {
  private FinishedMove() {}

  /** Also clears away what the earlier run had not. That may have deleted the source already. */
  public static Optional<String> ofChosenSink(Cluster cluster, Poller poller)
      throws SQLException, InterruptedException {
    Connector sink = cluster.sinks().get(0);
    Optional<Journal.State> done =
        Journal.peek(sink).filter(state -> state.step() == CutoverStep.DONE);
    if (done.isPresent()) {
      new Handover(cluster, done.get().entry().succession()).clearAway(sink.name(), poller);
    }
    return done.map(state -> sink.endpoint().address());
  }

  /** A move deletes its sinks, so the journal is looked for on the servers that sources read. */
  public static Optional<String> ofDeletedSink(Cluster all, String name) {
    return all.connectors().stream()
        .filter(connector -> connector.role() == Role.SOURCE && all.named(name).isEmpty())
        .map(Connector::withoutPrompts)
        .filter(source -> hasFinished(source, name))
        .map(source -> source.endpoint().address())
        .findFirst();
  }

  private static boolean hasFinished(Connector source, String name) {
    try (Connection server = source.endpoint().connect()) {
      for (StoredSink sink : new StateDatabases(server).sinks()) {
        if (sink.identity().connector().equals(name)
            && new StateRepository(server, sink.identity())
                .cutover()
                .read()
                .filter(row -> row.step() == CutoverStep.DONE)
                .isPresent()) {
          return true;
        }
      }
      return false;
    } catch (SQLException | Failure unreadable) {
      // The caller then reports that there is no such sink.
      return false;
    }
  }
}
