package dev.lockstep.admin.cutover;

import dev.lockstep.admin.Failure;
import dev.lockstep.admin.connect.Cluster;
import dev.lockstep.admin.connect.Connector;
import dev.lockstep.admin.state.NoTables;
import dev.lockstep.admin.state.SinkSnapshot;
import dev.lockstep.admin.state.StateReader;
import dev.lockstep.common.mysql.BinlogStatus;
import dev.lockstep.common.state.StateDatabases;
import dev.lockstep.common.state.StoredSink;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Finds the sinks that move together with the chosen one. It asks the old side nothing. */
public final class MovingSinks {
  private MovingSinks() {}

  /**
   * The sinks of an earlier move, if its journal is there. Otherwise those that write to the chosen
   * sink's target from the same server. A sink that has stored nothing is not among them.
   */
  public static List<SinkSnapshot> find(Cluster cluster) throws SQLException, InterruptedException {
    Connector chosen = cluster.sinks().get(0);
    SinkSnapshot own = StateReader.readOnce(chosen);
    List<SinkSnapshot> sinks = new ArrayList<>(List.of(own));
    if (!own.released()) {
      beside(own, cluster).stream()
          .map(StateReader::readOnce)
          .filter(other -> !other.released() && other.position() != null)
          .forEach(sinks::add);
    }
    for (SinkSnapshot snapshot : sinks) {
      Optional<Journal.State> earlier = Journal.peek(snapshot.sink());
      if (earlier.isPresent()) {
        return named(earlier.get().entry().sinks(), cluster);
      }
    }
    if (own.released()) {
      throw NoTables.explain(own);
    }
    return sinks;
  }

  /**
   * Two configs may spell a server's address differently. So a sink also counts if its state is on
   * the chosen one's target, names the same source server, and is what its own config leads to.
   */
  private static Set<Connector> beside(SinkSnapshot own, Cluster cluster) throws SQLException {
    Set<Connector> found = new LinkedHashSet<>(cluster.sinksBeside(own.sink()));
    try (Connection target = own.sink().endpoint().connect()) {
      String uuid = BinlogStatus.serverUuid(target);
      List<StoredSink> stored =
          new StateDatabases(target)
              .sinks().stream()
                  .filter(
                      sink ->
                          !sink.released()
                              && sink.serverUuid()
                                  .equals(own.checkpoint().sequencer().serverUuid()))
                  .toList();
      for (Connector other : cluster.knownSinks()) {
        if (!other.equals(own.sink())
            && !found.contains(other)
            && stored.stream().anyMatch(sink -> sink.is(other.identity()))
            && writesTo(other, uuid)) {
          found.add(other);
        }
      }
    }
    return found;
  }

  private static boolean writesTo(Connector sink, String serverUuid) {
    try (Connection target = sink.endpoint().connect()) {
      return BinlogStatus.serverUuid(target).equals(serverUuid);
    } catch (SQLException e) {
      throw sink.unreadable(e);
    }
  }

  private static List<SinkSnapshot> named(List<String> names, Cluster cluster) {
    List<Connector> known =
        cluster.knownSinks().stream().filter(sink -> names.contains(sink.name())).toList();
    if (known.size() < names.size()) {
      throw Failure.invalid(
          "An interrupted move of the sinks %s needs the config of each. Name their worker, or add"
              + " their files with --config.",
          names);
    }
    return known.stream().map(StateReader::readOnce).toList();
  }
}
