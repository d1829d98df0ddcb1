package dev.lockstep.admin.objects;

import dev.lockstep.admin.connect.Cluster;
import dev.lockstep.admin.connect.Connector;
import dev.lockstep.admin.state.NoTables;
import dev.lockstep.admin.state.SinkSnapshot;
import dev.lockstep.common.catalog.Catalog;
import dev.lockstep.common.config.Settings;
import dev.lockstep.common.mysql.Endpoint;
import dev.lockstep.common.state.CapturedDatabases;
import dev.lockstep.common.state.TableStatus;
import dev.lockstep.common.table.DatabaseList;
import dev.lockstep.common.table.RenameRules;
import dev.lockstep.common.table.TableFilter;
import dev.lockstep.common.table.TableId;
import java.sql.SQLException;
import java.util.List;
import java.util.stream.Stream;

/**
 * A source and one of its sinks, with an admin's endpoint for each server.
 *
 * @param captured the source's databases, by its config or by the sink's stored state, without
 *     wildcards
 * @param databases the captured databases from which the sink takes tables
 * @param tables the tables that the sink replicates, or did until its release
 * @param excluded objects to leave alone, as the user has typed them
 */
public record Migration(
    Connector source,
    Connector sink,
    Endpoint sourceAdmin,
    Endpoint targetAdmin,
    List<String> captured,
    List<String> databases,
    RenameRules rename,
    List<TableStatus> tables,
    List<String> excluded) {

  public static Migration of(Cluster cluster, SinkSnapshot snapshot, List<String> excluded)
      throws InterruptedException, SQLException {
    List<TableStatus> tables = snapshot.owned();
    if (tables.isEmpty()) {
      throw NoTables.explain(snapshot);
    }
    Connector sink = snapshot.sink();
    Connector source = cluster.requireSource(sink);
    boolean takesAll =
        sink.list(Settings.TABLE_INCLUDE).isEmpty() && sink.list(Settings.TABLE_EXCLUDE).isEmpty();
    List<String> captured = captured(source, snapshot.databases());
    List<String> databases =
        captured.stream()
            .filter(
                database ->
                    takesAll
                        || tables.stream()
                            .anyMatch(table -> table.source().database().equals(database)))
            .toList();
    Endpoint sourceAdmin = source.adminEndpoint();
    Endpoint targetAdmin = sink.adminEndpoint();
    try (AdminSession target = AdminSession.open(targetAdmin, List.of())) {
      return new Migration(
          source,
          sink,
          sourceAdmin,
          targetAdmin,
          captured,
          databases,
          RenameRules.parse(sink.list("database.rename"), List.of())
              .on(new Catalog(target.connection()).nameCase()),
          tables,
          Settings.entries(excluded));
    }
  }

  /** Wildcards stand for what they take on the source now. */
  private static List<String> captured(Connector source, DatabaseList heard)
      throws InterruptedException, SQLException {
    DatabaseList typed =
        DatabaseList.of(
            Stream.concat(source.list("database.include.list").stream(), heard.entries().stream())
                .distinct()
                .toList());
    if (typed.wildcards().isEmpty()) {
      return typed.names();
    }
    try (AdminSession server = AdminSession.open(source.adminEndpoint(), List.of())) {
      DatabaseList list = CapturedDatabases.resolve(server.connection(), typed, heard);
      TableFilter scope =
          new TableFilter(list, List.of(), source.list(Settings.TABLE_EXCLUDE), null);
      return new Catalog(server.connection())
          .databases(list).stream()
              .filter(
                  database -> list.names().contains(database) || scope.takesByWildcard(database))
              .toList();
    }
  }

  public AdminSession openSource() {
    return AdminSession.open(sourceAdmin, databases);
  }

  public AdminSession openTarget() {
    return AdminSession.open(targetAdmin, targetDatabases());
  }

  public List<String> targetDatabases() {
    return databases.stream().map(rename::apply).toList();
  }

  boolean excludes(TableId object) {
    return excluded.contains(object.dotted()) || excluded.contains(object.name());
  }
}
