package dev.lockstep.cli.release;

import dev.lockstep.admin.Failure;
import dev.lockstep.admin.Failure.Kind;
import dev.lockstep.admin.connect.Cluster;
import dev.lockstep.admin.connect.ConnectApi;
import dev.lockstep.admin.connect.Connector;
import dev.lockstep.admin.state.StoredSink;
import dev.lockstep.cli.await.WaitOptions;
import dev.lockstep.cli.io.CommonOptions;
import dev.lockstep.cli.io.Exit;
import dev.lockstep.cli.io.Terminal;
import dev.lockstep.cli.io.Text;
import dev.lockstep.common.mysql.BinlogStatus;
import dev.lockstep.common.mysql.Deadlocks;
import dev.lockstep.common.state.SinkIdentity;
import dev.lockstep.common.state.StateDatabases;
import dev.lockstep.common.table.TableId;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** {@code lockstep release}. */
@Command(
    name = "release",
    description = "Let a sink catch up, then stop it for good and leave its tables.")
public final class ReleaseCommand implements Callable<Integer> {
  /** A state database that has the sink's rows, and a connector whose account reaches it. */
  private record Place(Connector through, SinkIdentity sink) {}

  private final Terminal terminal;

  @Option(
      names = "--forget",
      description = "Also delete its state, so that its name can be used again.")
  boolean forget;

  @Option(
      names = "--on",
      paramLabel = "SINK",
      description = "For a sink that is gone: another sink on the same target.")
  @Nullable String on;

  @Option(
      names = "--abandon-backlog",
      description =
          "Release it now, even if it has yet to apply or copy some of the source's rows.")
  boolean abandonBacklog;

  @Mixin WaitOptions waitOptions = new WaitOptions();
  @Mixin CommonOptions options = new CommonOptions();

  public ReleaseCommand(Terminal terminal) {
    this.terminal = terminal;
  }

  @Override
  public Integer call() throws InterruptedException, SQLException {
    String name = options.oneSink();
    Cluster cluster = Cluster.all(options.selection(), terminal);
    Optional<Connector> own =
        cluster.sinks().stream().filter(sink -> sink.name().equals(name)).findAny();
    Optional<ConnectApi> worker = cluster.api();
    boolean inConnect =
        worker.isPresent() && own.isPresent() && worker.get().health().containsKey(name);
    boolean gone = own.isEmpty() || (worker.isPresent() && !inConnect);
    Place place = find(name, own.map(List::of).orElseGet(() -> others(cluster)), own.isPresent());

    String position;
    try (Connection connection = place.through().endpoint().connect()) {
      SinkRelease release = new SinkRelease(connection, place.sink());
      if (release.inCutover()) {
        throw new Failure(
            Kind.ERROR,
            "A cut-over of sink '%1$s' has not ended. Run lockstep cutover --sink '%1$s' again. If"
                + " the old side is lost for good, delete the sink's row in %2$s.",
            name,
            new TableId(place.sink().stateDatabase(), "cutover"));
      }
      if (gone && !release.sessions().isEmpty()) {
        throw new Failure(
            Kind.ERROR,
            "Sink '%s' still has sessions on its target, so it runs somewhere. If it was deleted a"
                + " moment ago, try again. Otherwise name its worker with --connect.",
            name);
      }
      if (!abandonBacklog) {
        new Backlog(cluster, release, gone ? null : own.orElseThrow(), waitOptions, terminal)
            .drain();
      }
      if (inConnect) {
        worker.orElseThrow().stop(name);
      }
      Deadlocks.retryTransaction(connection, release::mark);
      release.endSessions();
      position = release.stored().map(StoredSink::position).map(String::valueOf).orElse("");
      if (gone || forget) {
        Deadlocks.retryTransaction(connection, release::deleteState);
      }
    }
    if (options.json()) {
      terminal.json(
          Map.of(
              "sink",
              name,
              "position",
              position,
              "state_deleted",
              gone || forget,
              "connector_stopped",
              inConnect,
              "exit_code",
              0));
    } else {
      terminal
          .out()
          .println(
              Text.line(
                  "%s: released%s. Its tables on %s stay as they are. %s"
                      .formatted(
                          name,
                          position.isEmpty() ? "" : " at " + position,
                          place.through().endpoint().address(),
                          gone || forget
                              ? "Its state is deleted: a sink of any name can take them with"
                                  + " existing.tables=adopt"
                                  + (inConnect ? ", this one when you resume it." : ".")
                              : "Delete the connector. Another sink can take them with"
                                  + " existing.tables=adopt.")));
    }
    return Exit.OK.code();
  }

  private List<Connector> others(Cluster cluster) {
    List<Connector> others =
        cluster.sinks().stream().filter(sink -> on == null || sink.name().equals(on)).toList();
    if (others.isEmpty()) {
      throw new Failure(Kind.INVALID, "--on names '%s', and there is no such sink.", on);
    }
    return others;
  }

  private static Place find(String name, List<Connector> candidates, boolean own) {
    Map<List<String>, Place> places = new HashMap<>();
    for (Connector candidate : candidates) {
      try (Connection connection = candidate.endpoint().connect()) {
        String uuid = BinlogStatus.serverUuid(connection);
        for (SinkIdentity stored :
            StateDatabases.list(
                connection,
                database ->
                    "SELECT connector FROM %1$s.checkpoint UNION SELECT connector FROM %1$s.table_status"
                        .formatted(database),
                database -> row -> new SinkIdentity(database, row.getString(1)))) {
          if (stored.connector().equals(name)
              && (!own
                  || stored
                      .stateDatabase()
                      .equalsIgnoreCase(candidate.identity().stateDatabase()))) {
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
      throw new Failure(
          Kind.INVALID,
          "Sink '%s' has state in %d places. Name a sink on its target with --on, or give its own"
              + " config with --config.",
          name,
          places.size());
    }
    return places.values().stream()
        .findAny()
        .orElseThrow(
            () ->
                new Failure(
                    Kind.INVALID,
                    "Found no state of a sink '%s' on the targets of %s. Check its name, or give"
                        + " its config with --config. A sink that has stored nothing can simply be"
                        + " deleted.",
                    name,
                    candidates.stream().map(Connector::name).toList()));
  }
}
