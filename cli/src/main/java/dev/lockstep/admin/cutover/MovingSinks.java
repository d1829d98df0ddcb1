package dev.lockstep.admin.cutover;

import dev.lockstep.admin.Failure;
import dev.lockstep.admin.connect.Cluster;
import dev.lockstep.admin.connect.Connector;
import dev.lockstep.admin.state.NoTables;
import dev.lockstep.admin.state.SinkSnapshot;
import dev.lockstep.admin.state.StateReader;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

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
      cluster.sinksBeside(chosen).stream()
          .map(StateReader::readOnce)
          .filter(other -> !other.released() && other.position() != null)
          .forEach(sinks::add);
    }
    for (SinkSnapshot snapshot : sinks) {
      Optional<Journal.State> earlier = Journal.peek(snapshot.sink());
      if (earlier.isPresent()) {
        List<String> names = earlier.get().entry().sinks();
        return names == null ? List.of(snapshot) : named(names, cluster);
      }
    }
    if (own.released()) {
      throw NoTables.explain(own);
    }
    return sinks;
  }

  private static List<SinkSnapshot> named(List<String> names, Cluster cluster) {
    List<Connector> known = new ArrayList<>(cluster.sinks());
    known.addAll(cluster.sinksBeside(known.get(0)));
    known.removeIf(sink -> !names.contains(sink.name()));
    if (known.size() < names.size()) {
      throw Failure.invalid(
          "An interrupted move of the sinks %s needs the config of each. Name their worker, or add"
              + " their files with --config.",
          names);
    }
    return known.stream().map(StateReader::readOnce).toList();
  }
}
