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
 * @param tables the tables of the sources' databases that are neither replicated nor copied
 * @param copyable those of them that {@code --copy-table} can move
 * @param databases the application's other databases, from which nothing moves
 */
record LeftBehind(Set<TableId> tables, Set<TableId> copyable, Set<String> databases) {
  static LeftBehind read(Migration migration, Connection old) throws SQLException {
    Set<TableId> tables = new TreeSet<>(new Catalog(old).tables(migration.captured()));
    migration.tables().forEach(table -> tables.remove(table.source()));
    migration.copied().forEach(tables::remove);
    Set<String> databases = new TreeSet<>(new Catalog(old).databases());
    databases.removeIf(DatabaseList::isMySqlOwn);
    databases.removeAll(new StateDatabases(old).names());
    databases.removeAll(migration.databases());
    tables.forEach(table -> databases.remove(table.database()));
    Set<TableId> copyable = OtherEngines.copyable(old, migration);
    copyable.retainAll(tables);
    return new LeftBehind(tables, copyable, databases);
  }

  /**
   * A table may stay behind only if the operator has named it. So may a database, unless the
   * operator's own fence leaves it in use.
   */
  Check check(CutoverOptions options) {
    Check check = new Check("Nothing stays behind unless it is named");
    List<String> undecided =
        copyable.stream()
            .map(TableId::dotted)
            .filter(name -> !options.leftBehind().contains(name))
            .toList();
    for (String name : undecided) {
      check.refuse(
          "Table %s is not InnoDB's, and a table list leaves it out. Have it copied with"
              + " --copy-table %s, or accept that it stays behind with %s",
          name, quoted(name), flag(name));
    }
    requireNamed(
        check,
        tables.stream().map(TableId::dotted).filter(name -> !undecided.contains(name)).toList(),
        options.leftBehind(),
        "No sink replicates these tables, so their rows stay behind");
    List<String> names = List.copyOf(databases);
    requireNamed(
        check,
        names,
        options.fencesByCommand() ? names : options.leftBehind(),
        "No sink replicates these databases, so they stay behind"
            + (options.fencesByCommand() ? "" : " and take no more writes"));
    return check;
  }

  private static void requireNamed(
      Check check, List<String> names, List<String> accepted, String what) {
    List<String> unaccepted = names.stream().filter(name -> !accepted.contains(name)).toList();
    if (!unaccepted.isEmpty()) {
      check.refuse(
          "%s: %s. Have a sink replicate them and run lockstep wait, or accept that with %s",
          what,
          String.join(", ", unaccepted),
          unaccepted.stream().map(LeftBehind::flag).collect(Collectors.joining(" ")));
    } else if (!names.isEmpty()) {
      check.warn("%s: %s.", what, String.join(", ", names));
    }
  }

  static String flag(String name) {
    return "--leave-behind " + quoted(name);
  }

  /** Quotes a name for a shell. */
  private static String quoted(String name) {
    return "'" + name.replace("'", "'\\''") + "'";
  }
}
