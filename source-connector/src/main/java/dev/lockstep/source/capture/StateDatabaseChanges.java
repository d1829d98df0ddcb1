package dev.lockstep.source.capture;

import dev.lockstep.common.ddl.LoggedStatement;
import dev.lockstep.common.ddl.ParsedDdl;
import dev.lockstep.common.ddl.Statement;
import dev.lockstep.common.state.StateDatabases;
import dev.lockstep.common.table.DatabaseList;
import dev.lockstep.common.table.TableId;
import java.util.List;
import java.util.stream.Stream;

/** Follows, along the binlog, which state databases the wildcards must pass over. */
final class StateDatabaseChanges {
  /** Asks the server, which is ahead of the binlog. */
  @FunctionalInterface
  interface Server {
    List<String> stateDatabases() throws InterruptedException;
  }

  private StateDatabaseChanges() {}

  /** The list that holds from this statement on. */
  static DatabaseList after(
      DatabaseList list, LoggedStatement logged, Statement statement, Server server)
      throws InterruptedException {
    if (statement instanceof Statement.DropDatabase drop) {
      return without(list, List.of(drop.database()), server);
    } else if (statement instanceof Statement.TableDdl ddl) {
      TableId table = ddl.tables().get(0);
      if (ddl.kind() == Statement.TableDdl.Kind.DROP || !ddl.renames().isEmpty()) {
        Stream<TableId> markers = ddl.tables().stream().filter(StateDatabases::mayBeMarker);
        return without(list, markers.map(TableId::database).toList(), server);
      } else if (ddl.kind() == Statement.TableDdl.Kind.CREATE
          && list.isWildcardMatch(table.database())
          && StateDatabases.mayBeMarker(table)
          && StateDatabases.isMarker(table, ParsedDdl.of(logged).definedColumns())) {
        return list.passingOver(
            Stream.concat(list.stateDatabases().stream(), Stream.of(table.database())));
      }
    }
    return list;
  }

  /** Frees the names for the application, unless a sink has its state there now. */
  private static DatabaseList without(DatabaseList list, List<String> dropped, Server server)
      throws InterruptedException {
    if (dropped.stream().noneMatch(list.stateDatabases()::contains)) {
      return list;
    }
    List<String> current = server.stateDatabases();
    return list.passingOver(
        list.stateDatabases().stream()
            .filter(name -> !dropped.contains(name) || current.contains(name)));
  }
}
