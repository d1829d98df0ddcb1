package dev.lockstep.admin.follow;

import dev.lockstep.admin.Failure;
import dev.lockstep.admin.check.Check;
import dev.lockstep.admin.connect.Cluster;
import dev.lockstep.admin.connect.Connector;
import dev.lockstep.admin.objects.AdminSession;
import dev.lockstep.admin.objects.Migration;
import dev.lockstep.common.catalog.Catalog;
import dev.lockstep.common.mysql.BinlogStatus;
import dev.lockstep.common.position.GtidSet;
import dev.lockstep.common.state.SinkIdentity;
import dev.lockstep.common.state.StateDatabases;
import dev.lockstep.common.state.StoredSink;
import dev.lockstep.common.table.TableId;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;

/**
 * Finds the sinks that keep tables on the new side equal to the old side, and that do not move.
 * Once the application has moved, such a sink would take its writes for damage, and repair them
 * away. The new side's state databases show a sink whether it runs or not, and wherever its config
 * is.
 *
 * @param stored all sinks that have state on the new side
 * @param configured the other sinks whose configs name both servers
 */
record OtherSinks(
    List<StoredSink> stored, Predicate<StoredSink> followsOldSide, List<SinkIdentity> configured) {

  static OtherSinks read(Cluster cluster, Migration migration, AdminSession next, WayBack wayBack)
      throws SQLException {
    StateDatabases state = new StateDatabases(next.connection());
    List<StoredSink> stored = state.sinks();
    StoredSink moved =
        stored.stream()
            .filter(sink -> sink.is(migration.sink().identity()))
            .findAny()
            .orElseThrow();
    String uuid = moved.serverUuid();
    GtidSet executed = moved.position() instanceof GtidSet applied ? applied : GtidSet.parse("");
    Set<TableId> onOldSide = new HashSet<>();
    if (wayBack != WayBack.LATER) {
      try (AdminSession old = migration.openSource()) {
        executed = BinlogStatus.executed(old.connection());
        new Catalog(old.connection())
            .tables(migration.captured())
            .forEach(table -> onOldSide.add(migration.rename().apply(table)));
      }
    }
    // A sink may get the old side's rows through other servers, which its checkpoint does not show.
    Set<SinkIdentity> following = new HashSet<>();
    for (StateDatabases.Written written : state.lineages()) {
      if (onOldSide.contains(written.table())
          || written.lineage().ancestors().stream()
              .anyMatch(each -> each.serverUuid().equals(uuid))) {
        following.add(written.sink());
      }
    }
    for (StoredSink sink : stored) {
      if (sink.follows(uuid, executed)) {
        following.add(sink.identity());
      }
    }
    return new OtherSinks(
        stored,
        sink -> following.contains(sink.identity()),
        cluster.sinksBeside(migration.sink()).stream().map(Connector::identity).toList());
  }

  /** {@code address} is the new side's. */
  Check check(List<SinkIdentity> moved, String address) {
    Check check = new Check("No other sink would undo the application's writes");
    List<SinkIdentity> accountedFor = new ArrayList<>(moved);
    for (StoredSink sink : stored) {
      String name = sink.identity().connector();
      if (sink.released()) {
        accountedFor.add(sink.identity());
      } else if (accountedFor.stream().noneMatch(sink::is) && followsOldSide.test(sink)) {
        accountedFor.add(sink.identity());
        check.refuse(
            problem(
                address,
                name,
                "run lockstep release --sink '%s', and delete its connector".formatted(name)));
      }
    }
    // A connector without state would take the tables as soon as it runs.
    for (SinkIdentity sink : configured) {
      if (accountedFor.stream().noneMatch(sink::is)) {
        check.refuse(problem(address, sink.connector(), "delete its connector"));
      }
    }
    return check;
  }

  private static Failure problem(String address, String name, String howToEnd) {
    return Failure.error(
        "Sink '%s' also keeps tables on %s equal to the old side, and would repair away what the"
            + " application writes to them. Only a sink that runs on this worker, and reads the old"
            + " side directly, can move too. Otherwise %s.",
        name, address, howToEnd);
  }
}
