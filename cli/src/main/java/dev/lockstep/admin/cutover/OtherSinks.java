package dev.lockstep.admin.cutover;

import dev.lockstep.admin.Failure;
import dev.lockstep.admin.check.Check;
import dev.lockstep.admin.connect.Connector;
import dev.lockstep.admin.objects.Migration;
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
import java.util.stream.Collectors;

/**
 * Finds the other sinks that keep tables on the new side equal to the old side. Once the
 * application has moved, such a sink would take its writes for damage, and repair them away. The
 * new side's state databases show a sink whether it runs or not, and wherever its config is.
 *
 * @param stored all sinks that have state on the new side
 * @param configured the other sinks whose configs name both servers
 */
record OtherSinks(
    List<StoredSink> stored, Predicate<StoredSink> followsOldSide, List<Connector> configured) {
  static OtherSinks read(Move move, LeftBehind leftBehind) throws SQLException {

    String uuid = move.old().value("@@server_uuid");
    GtidSet executed = GtidSet.parse(move.old().value("@@GLOBAL.gtid_executed"));
    Set<TableId> unmoved =
        leftBehind.tables().stream()
            .map(move.migration().rename()::apply)
            .collect(Collectors.toSet());
    StateDatabases state = new StateDatabases(move.next().connection());
    // A sink may get the old side's rows through other servers, which its checkpoint does not show.
    Set<SinkIdentity> indirect = new HashSet<>();
    for (StateDatabases.Written written : state.lineages()) {
      if (unmoved.contains(written.table())
          || written.lineage().ancestors().stream()
              .anyMatch(each -> each.serverUuid().equals(uuid))) {
        indirect.add(written.sink());
      }
    }
    return new OtherSinks(
        state.sinks(),
        sink -> sink.follows(uuid, executed) || indirect.contains(sink.identity()),
        move.cluster().sinksBeside(move.migration().sink()));
  }

  Check check(Migration migration) {
    Check check = new Check("No other sink would undo the application's writes");
    List<StoredSink> accountedFor = new ArrayList<>();
    for (StoredSink sink : stored) {
      String name = sink.identity().connector();
      if (sink.released()) {
        accountedFor.add(sink);
      } else if (!sink.is(migration.sink().identity()) && followsOldSide.test(sink)) {
        accountedFor.add(sink);
        check.refuse(
            problem(
                migration,
                name,
                "run lockstep release --sink '%s', and delete its connector".formatted(name)));
      }
    }
    // A connector without state would take the tables as soon as it runs.
    for (Connector sink : configured) {
      if (accountedFor.stream().noneMatch(each -> each.is(sink.identity()))) {
        check.refuse(problem(migration, sink.name(), "delete its connector"));
      }
    }
    return check;
  }

  private static Failure problem(Migration migration, String name, String howToEnd) {
    return Failure.error(
        "Sink '%s' also keeps tables on %s equal to the old side, and would repair away what the"
            + " application writes to them. A cut-over moves one pair, so %s. To move its tables"
            + " too, then add them to the lists of %s and %s, with its database.rename and"
            + " existing.tables=adopt on that sink, and run lockstep wait.",
        name, migration.targetAdmin().address(), howToEnd, migration.source(), migration.sink());
  }
}
