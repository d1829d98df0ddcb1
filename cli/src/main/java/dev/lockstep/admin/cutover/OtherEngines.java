package dev.lockstep.admin.cutover;

import static java.util.stream.Collectors.joining;

import dev.lockstep.admin.check.Check;
import dev.lockstep.admin.objects.AdminSession;
import dev.lockstep.admin.objects.Migration;
import dev.lockstep.common.catalog.Catalog;
import dev.lockstep.common.mysql.Queries;
import dev.lockstep.common.schema.CreateTableParser;
import dev.lockstep.common.state.TableStatus;
import dev.lockstep.common.table.Layout;
import dev.lockstep.common.table.Names;
import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.common.table.TableId;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;

/**
 * Chooses and checks the tables that no sink can replicate because of their engine, and that the
 * cut-over copies itself.
 */
final class OtherEngines {
  /** The limits hold for all such tables together, and keep their copy within a second. */
  static final int MAX_ROWS = 20_000;

  static final int MAX_MEBIBYTES = 4;

  /** The engines whose tables hold their own rows, unlike MERGE and FEDERATED. */
  private static final Set<String> COPIED =
      Set.of("MYISAM", "MEMORY", "CSV", "ARCHIVE", "BLACKHOLE");

  record Size(TableId table, long rows, long bytes) {}

  private OtherEngines() {}

  /**
   * The tables that a sink has set aside, and those that the operator has named. One that a table
   * list leaves out may hold what the target must not get, so it is never copied unasked.
   */
  static List<TableId> choose(Migration migration, CutoverOptions options) throws SQLException {
    try (AdminSession old = migration.openSource();
        AdminSession next = migration.openTarget()) {
      Set<TableId> copyable = copyable(old.connection(), migration);
      Catalog target = new Catalog(next.connection());
      Set<TableId> innoDb = new HashSet<>(target.tables(next.databases()));
      innoDb.removeAll(target.otherEngines(next.databases()).keySet());
      Set<String> wanted = new HashSet<>(options.copied());
      for (TableStatus owned : migration.tables()) {
        // After an undone cut-over, the sink would find its InnoDB table replaced by another.
        if (innoDb.contains(owned.target())) {
          copyable.remove(owned.source());
        }
        wanted.add(owned.source().dotted());
      }
      options.leftBehind().forEach(wanted::remove);
      return copyable.stream().filter(table -> wanted.contains(table.dotted())).toList();
    }
  }

  static Set<TableId> copyable(Connection old, Migration migration) throws SQLException {
    Map<TableId, String> engines = new Catalog(old).otherEngines(migration.databases());
    engines.values().removeIf(engine -> !COPIED.contains(engine.toUpperCase(Locale.ROOT)));
    return new TreeSet<>(engines.keySet());
  }

  static Check check(Migration migration, AdminSession old, AdminSession next, boolean reverse)
      throws SQLException {
    Check check = new Check("The tables of other engines can be copied inside the pause");
    List<Size> sizes = new ArrayList<>();
    for (TableId table : migration.copied()) {
      TableDefinition definition = new Catalog(old.connection()).definition(table);
      if (definition == null) {
        check.refuse("Table %s was dropped since the command began. Run it again.", table);
        continue;
      }
      sizes.add(size(old.connection(), definition));
      checkNewSide(check, definition, migration.rename().apply(table), next);
    }
    checkSizes(check, sizes);
    if (reverse && !sizes.isEmpty()) {
      check.warn(
          "The way back does not replicate %s. A cut-over back copies them if --copy-table names"
              + " them, but a promotion of the old side has them as they are now.",
          migration.copied().stream().map(TableId::dotted).collect(joining(", ")));
    }
    return check;
  }

  /** These engines' statistics can be far off, so the rows are measured, up to the limit. */
  private static Size size(Connection old, TableDefinition table) throws SQLException {
    String bytes =
        Layout.of(table).names().stream()
            .map(column -> "IFNULL(LENGTH(" + Names.quote(column) + "), 0)")
            .collect(joining(" + "));
    return Queries.list(
            old,
            "SELECT COUNT(*), SUM(n) FROM (SELECT %s n FROM %s LIMIT %d) measured"
                .formatted(bytes, table.id(), MAX_ROWS + 1),
            row -> new Size(table.id(), row.getLong(1), row.getLong(2)))
        .get(0);
  }

  /** Names the tables that do not fit once the smaller ones have had their share. */
  static void checkSizes(Check check, List<Size> sizes) {
    long rows = 0;
    long bytes = 0;
    for (Size size : sizes.stream().sorted(Comparator.comparing(Size::bytes)).toList()) {
      if (rows + size.rows() <= MAX_ROWS && bytes + size.bytes() <= MAX_MEBIBYTES << 20) {
        rows += size.rows();
        bytes += size.bytes();
      } else {
        check.refuse(
            "Table %s is not InnoDB's, and is too large to copy inside the pause: the limit for all"
                + " such tables together is %d rows and %d MiB. %s",
            size.table(), MAX_ROWS, MAX_MEBIBYTES, remedy(size.table()));
      }
    }
  }

  private static void checkNewSide(
      Check check, TableDefinition table, TableId id, AdminSession next) throws SQLException {
    String usable =
        "SELECT 1 FROM information_schema.ENGINES WHERE ENGINE = ? AND SUPPORT IN ('YES',"
            + " 'DEFAULT') AND NOT FIND_IN_SET(UPPER(ENGINE),"
            + " UPPER(REPLACE(@@disabled_storage_engines, ' ', '')))";
    if (Queries.string(next.connection(), usable, table.engine()) == null) {
      check.refuse(
          "%s lacks the %s engine of table %s. %s",
          next.address(), table.engine(), table.id(), remedy(table.id()));
    } else if (!CreateTableParser.parse(table).hasPrimaryKey()
        && next.is("@@sql_require_primary_key")) {
      check.refuse(
          "Table %s has no primary key, and %s has sql_require_primary_key. %s",
          table.id(), next.address(), remedy(table.id()));
    }
    Catalog target = new Catalog(next.connection());
    for (String trigger : target.triggers(id)) {
      check.refuse(
          "Table %s is to be copied, and has a trigger on the new side. Run this on %s: DROP"
              + " TRIGGER %s;",
          id, next.address(), new TableId(id.database(), trigger));
    }
    if (target.printedDefinition(id) != null && target.hasRows(id)) {
      check.warn(
          "The new side's %s has rows. If they differ from the old side's, that table is moved into"
              + " the state database.",
          id);
    }
  }

  private static String remedy(TableId table) {
    return "Have the sink replicate it, after ALTER TABLE %s ENGINE=InnoDB on the old side, or give %s."
        .formatted(table, LeftBehind.flag(table.dotted()));
  }
}
