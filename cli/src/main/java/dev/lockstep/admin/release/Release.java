package dev.lockstep.admin.release;

import com.fasterxml.jackson.annotation.JsonIgnore;
import dev.lockstep.admin.Failure;
import dev.lockstep.admin.Poller;
import dev.lockstep.admin.connect.Cluster;
import dev.lockstep.admin.connect.ConnectApi;
import dev.lockstep.admin.connect.Connector;
import dev.lockstep.common.mysql.BinlogStatus;
import dev.lockstep.common.mysql.Deadlocks;
import dev.lockstep.common.state.SinkIdentity;
import dev.lockstep.common.state.StateDatabases;
import dev.lockstep.common.state.StateRepository;
import dev.lockstep.common.state.StateTable;
import dev.lockstep.common.state.StoredSink;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Stops a sink for good once it has caught up, and leaves its tables to their owner.
 *
 * @param name the sink's connector, which may have been deleted
 * @param on another sink on the same target, whose account is used if the connector is deleted
 * @param forget whether to delete the sink's state too, so that its name can be used again
 * @param abandonBacklog whether to release it even if its tables lack some of the source's rows
 */
public record Release(String name, @Nullable String on, boolean forget, boolean abandonBacklog) {
  /**
   * The component names are part of the JSON output.
   *
   * @param position empty if the sink had stored none
   */
  public record Outcome(
      String sink,
      @JsonIgnore String address,
      String position,
      boolean stateDeleted,
      boolean connectorStopped) {}

  /** A state database that has the sink's rows, and a connector whose account reaches it. */
  private record Place(Connector through, SinkIdentity sink) {}

  /** {@code cluster} must have all connectors, since the named one may be gone. */
  public Outcome run(Cluster cluster, Poller poller) throws InterruptedException, SQLException {
    Optional<Connector> own =
        cluster.sinks().stream().filter(sink -> sink.name().equals(name)).findAny();
    Optional<ConnectApi> worker = cluster.api();
    boolean inConnect =
        worker.isPresent() && own.isPresent() && worker.get().health().containsKey(name);
    boolean gone = own.isEmpty() || (worker.isPresent() && !inConnect);
    Place place = find(own.map(List::of).orElseGet(() -> others(cluster)), own.isPresent());

    try (Connection connection = place.through().endpoint().connect()) {
      StateRepository state = new StateRepository(connection, place.sink());
      if (new StateDatabases(connection).isInCutover(name)) {
        throw Failure.error(
            "A cut-over of sink '%1$s' has not ended. Run lockstep cutover --sink '%1$s' again. If"
                + " the old side is lost for good, delete the sink's row in %2$s.",
            name, StateTable.CUTOVER.of(place.sink()));
      }
      if (gone && !place.sink().sessions(connection).isEmpty()) {
        throw Failure.error(
            "Sink '%s' still has sessions on its target, so it runs somewhere. If it was deleted a"
                + " moment ago, try again. Otherwise name its worker with --connect.",
            name);
      }
      if (!abandonBacklog) {
        new Backlog(cluster, state, gone ? null : own.orElseThrow(), poller).drain();
      }
      if (inConnect) {
        worker.orElseThrow().stop(name);
      }
      Deadlocks.retryTransaction(connection, state::release);
      place.sink().endSessions(connection);
      String position = state.stored().map(StoredSink::position).map(String::valueOf).orElse("");
      if (gone || forget) {
        Deadlocks.retryTransaction(connection, state::forget);
      }

      return new Outcome(
          name, place.through().endpoint().address(), position, gone || forget, inConnect);
    }
  }

  private List<Connector> others(Cluster cluster) {
    List<Connector> others =
        cluster.sinks().stream().filter(sink -> on == null || sink.name().equals(on)).toList();
    if (others.isEmpty()) {
      throw Failure.invalid("--on names '%s', and there is no such sink.", on);
    }
    return others;
  }

  private Place find(List<Connector> candidates, boolean own) {
    Map<List<String>, Place> places = new HashMap<>();
    for (Connector candidate : candidates) {
      try (Connection connection = candidate.endpoint().connect()) {
        String uuid = BinlogStatus.serverUuid(connection);
        for (SinkIdentity stored : new StateDatabases(connection).identities()) {
          if (stored.connector().equals(name) && (!own || stored.is(candidate.identity()))) {
            places.putIfAbsent(
                List.of(uuid, stored.stateDatabase()),
                new Place(candidate, own ? candidate.identity() : stored));
          }
        }
      } catch (SQLException e) {
        throw candidate.unreadable(e);
      }
    }
    if (places.size() > 1) {
      throw Failure.invalid(
          "Sink '%s' has state in %d places. Name a sink on its target with --on, or give its own"
              + " config with --config.",
          name, places.size());
    }
    return places.values().stream()
        .findAny()
        .orElseThrow(
            () ->
                Failure.invalid(
                    "Found no state of a sink '%s' on the targets of %s. Check its name, or give"
                        + " its config with --config. A sink that has stored nothing can simply be"
                        + " deleted.",
                    name, candidates.stream().map(Connector::name).toList()));
  }
}
