package dev.lockstep.cli.cutover;

import dev.lockstep.admin.connect.Cluster;
import dev.lockstep.admin.connect.Connector;
import dev.lockstep.admin.state.StoredSink;
import dev.lockstep.cli.objects.Migration;
import dev.lockstep.common.position.GtidSet;
import dev.lockstep.common.state.SinkIdentity;
import dev.lockstep.common.state.StateDatabases;
import dev.lockstep.common.table.TableId;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;

/**
 * Finds the other sinks that keep tables on the new side equal to the old side. Once the
 * application has moved, such a sink would take its writes for damage, and repair them away. The
 * new side's state databases show a sink whether it runs or not, and wherever its config is.
 */
final class OtherSinks {
  private static final String TABLES =
      """
      SELECT connector, table_schema, table_name,
        IF(JSON_VALID(detail), detail->>'$.lineage.ancestors[*].serverUuid', NULL)
      FROM %1$s.table_status LEFT JOIN %1$s.table_detail USING (table_schema, table_name)
      WHERE replicated
      """;

  /** {@code upstream} has the UUIDs of the servers that its rows pass before the sink's source. */
  private record Owned(SinkIdentity sink, TableId table, String upstream) {}

  private OtherSinks() {}

  /**
   * A message for each such sink.
   *
   * @param leftBehind the old side's tables that the cut-over does not move, by the new side's
   *     names
   */
  static List<String> problems(
      Cluster cluster, Migration migration, Server old, Server next, Set<TableId> leftBehind)
      throws SQLException {
    String uuid = old.value("@@server_uuid");
    GtidSet executed = GtidSet.parse(old.value("@@GLOBAL.gtid_executed"));
    List<SinkIdentity> owners =
        StateDatabases.list(
                next.connection(),
                TABLES::formatted,
                database ->
                    row ->
                        new Owned(
                            new SinkIdentity(database, row.getString(1)),
                            new TableId(row.getString(2), row.getString(3)),
                            Objects.toString(row.getString(4), "")))
            .stream()
            .filter(owned -> owned.upstream().contains(uuid) || leftBehind.contains(owned.table()))
            .map(Owned::sink)
            .distinct()
            .toList();
    List<StoredSink> stored = StoredSink.all(next.connection());
    List<StoredSink> writing =
        stored.stream()
            .filter(sink -> !sink.released() && !sink.is(migration.sink().identity()))
            .filter(sink -> sink.follows(uuid, executed) || owners.contains(sink.identity()))
            .toList();
    List<String> problems = new ArrayList<>();
    for (StoredSink sink : writing) {
      String name = sink.identity().connector();
      problems.add(
          problem(
              migration,
              name,
              "run lockstep release --sink '%s', and delete its connector".formatted(name)));
    }
    for (Connector sink : cluster.sinksBeside(migration.sink())) {
      boolean reported = writing.stream().anyMatch(each -> each.is(sink.identity()));
      boolean released =
          stored.stream().anyMatch(each -> each.is(sink.identity()) && each.released());
      if (!reported && !released) {
        problems.add(problem(migration, sink.name(), "delete its connector"));
      }
    }
    return problems;
  }

  private static String problem(Migration migration, String name, String howToEnd) {
    return "Sink '%s' also keeps tables on %s equal to the old side, and would repair away what the application writes to them. A cut-over moves one pair, so %s. To move its tables too, then add them to the lists of %s and %s, with its database.rename and existing.tables=adopt on that sink, and run lockstep wait."
        .formatted(
            name,
            migration.targetAdmin().address(),
            howToEnd,
            migration.source(),
            migration.sink());
  }
}
