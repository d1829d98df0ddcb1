package dev.lockstep.admin.objects;

import dev.lockstep.admin.check.Check;
import dev.lockstep.common.catalog.Catalog;
import dev.lockstep.common.mysql.Queries;
import dev.lockstep.common.state.TableStatus;
import dev.lockstep.common.table.NameCase;
import dev.lockstep.common.table.Names;
import dev.lockstep.common.table.TableId;
import java.sql.SQLException;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Finds foreign keys whose parent stays behind. A sink writes with their checks off, so they would
 * first fail in the application's inserts.
 */
public final class ForeignKeys {
  private record Key(String name, TableId child, TableId parent) {}

  private ForeignKeys() {}

  /** Reads only the target. */
  public static Check check(Migration migration, AdminSession target) throws SQLException {
    Check check = new Check("Every foreign key has its parent on the new side");
    Set<TableId> moved =
        migration.tables().stream().map(TableStatus::target).collect(Collectors.toSet());
    Catalog catalog = new Catalog(target.connection());
    for (String database : target.databases()) {
      for (Key key : keys(target, database, catalog.nameCase())) {
        if (!moved.contains(key.child()) || moved.contains(key.parent())) {
          continue;
        }
        if (catalog.columnNames(key.parent()).isEmpty()) {
          check.refuse(
              "Foreign key %s of %s refers to %s, which the new side lacks, so inserts would fail"
                  + " there. Replicate that table too, or drop the foreign key on the source.",
              Names.quote(key.name()), key.child(), key.parent());
        } else {
          check.warn(
              "Foreign key %s of %s refers to %s, which is on the new side but does not move with"
                  + " it. Make sure that it has the rows that the application refers to.",
              Names.quote(key.name()), key.child(), key.parent());
        }
      }
    }
    return check;
  }

  private static List<Key> keys(AdminSession server, String database, NameCase names)
      throws SQLException {
    return Queries.list(
        server.connection(),
        "SELECT CONSTRAINT_NAME, TABLE_NAME, UNIQUE_CONSTRAINT_SCHEMA, REFERENCED_TABLE_NAME FROM"
            + " information_schema.REFERENTIAL_CONSTRAINTS WHERE CONSTRAINT_SCHEMA = ?",
        row ->
            new Key(
                row.getString(1),
                names.fold(new TableId(database, row.getString(2))),
                names.fold(new TableId(row.getString(3), row.getString(4)))),
        database);
  }
}
