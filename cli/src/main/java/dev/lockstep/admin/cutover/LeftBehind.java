package dev.lockstep.admin.cutover;

import dev.lockstep.admin.check.Check;
import dev.lockstep.admin.objects.Migration;
import dev.lockstep.common.catalog.Catalog;
import dev.lockstep.common.state.StateDatabases;
import dev.lockstep.common.table.DatabaseList;
import dev.lockstep.common.table.TableId;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;

/**
 * What the old side has and the cut-over does not move.
 *
 * @param tables the tables of the source's databases that the sink does not replicate
 * @param databases the application's databases that the source does not capture
 */
record LeftBehind(Set<TableId> tables, Set<String> databases) {
  static LeftBehind read(Migration migration, Connection old) throws SQLException {
    Set<TableId> tables = new TreeSet<>(new Catalog(old).tables(migration.captured()));
    migration.tables().forEach(table -> tables.remove(table.source()));
    Set<String> databases = new TreeSet<>(new Catalog(old).databases());
    databases.removeIf(DatabaseList::isMySqlOwn);
    databases.removeAll(new StateDatabases(old).names());
    databases.removeAll(migration.captured());
    return new LeftBehind(tables, databases);
  }

  /** A table may stay behind only if the operator has named it. */
  Check check(CutoverOptions options) {
    Check check = new Check("No table stays behind unless it is named");
    List<String> names = tables.stream().map(TableId::dotted).toList();
    List<String> unaccepted =
        names.stream().filter(name -> !options.leftBehind().contains(name)).toList();
    String what = "The sink does not replicate these tables, so their rows stay behind: ";
    if (!unaccepted.isEmpty()) {
      check.refuse(
          "%s%s. Add them to the lists of both connectors and run lockstep wait, or accept that"
              + " with %s",
          what,
          String.join(", ", unaccepted),
          unaccepted.stream()
              .map(name -> "--leave-behind '" + name.replace("'", "'\\''") + "'")
              .collect(Collectors.joining(" ")));
    } else if (!names.isEmpty()) {
      check.warn("%s%s.", what, String.join(", ", names));
    }
    if (!databases.isEmpty()) {
      check.warn(
          "The source does not capture these databases, so they stay behind%s: %s.",
          options.fencesByCommand() ? "" : " and take no more writes",
          String.join(", ", databases));
    }
    return check;
  }
}
