package dev.lockstep.admin.objects;

import dev.lockstep.admin.connect.Connector;
import dev.lockstep.admin.state.SinkSnapshot;
import dev.lockstep.common.catalog.Catalog;
import dev.lockstep.common.config.Settings;
import dev.lockstep.common.mysql.Endpoint;
import dev.lockstep.common.state.CapturedDatabases;
import dev.lockstep.common.table.DatabaseList;
import dev.lockstep.common.table.TableFilter;
import java.sql.SQLException;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;

/** Names a source's databases, with its wildcards resolved. */
final class SourceDatabases {
  private SourceDatabases() {}

  /** The databases that the source takes on its server now. */
  static List<String> captured(Connector source, Endpoint admin, DatabaseList heard)
      throws InterruptedException, SQLException {
    DatabaseList typed =
        DatabaseList.of(
            Stream.concat(source.list("database.include.list").stream(), heard.entries().stream())
                .distinct()
                .toList());
    if (typed.wildcards().isEmpty()) {
      return typed.names();
    }
    try (AdminSession server = AdminSession.open(admin, List.of())) {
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

  /** The source's databases as far as the sink's state and its target show them. */
  static List<String> received(SinkSnapshot snapshot, Catalog target) throws SQLException {
    DatabaseList heard = snapshot.databases();
    Set<String> databases = new TreeSet<>(heard.names());
    snapshot.owned().forEach(table -> databases.add(table.source().database()));
    TableFilter scope = snapshot.checkpoint().scope();
    if (scope != null) {
      Collection<String> renamed = Migration.renamesOf(snapshot.sink()).values();
      target.databases().stream()
          .filter(database -> scope.takesByWildcard(database) && !renamed.contains(database))
          .forEach(databases::add);
    }
    return List.copyOf(databases);
  }
}
