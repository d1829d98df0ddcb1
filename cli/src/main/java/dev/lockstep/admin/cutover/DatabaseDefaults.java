package dev.lockstep.admin.cutover;

import dev.lockstep.admin.check.Check;
import dev.lockstep.admin.objects.AdminSession;
import dev.lockstep.admin.objects.Migration;
import dev.lockstep.common.catalog.Catalog;
import dev.lockstep.common.mysql.Queries;
import dev.lockstep.common.table.Names;
import dev.lockstep.common.value.Collation;
import java.sql.SQLException;
import java.util.Map;
import java.util.TreeMap;

/**
 * The databases that the new side lacks, or whose default collation differs there. New tables and
 * the variables of stored programs take that collation.
 *
 * @param wanted the old side's collation, by the new side's name of the database
 */
record DatabaseDefaults(AdminSession next, Map<String, String> wanted) {
  static DatabaseDefaults compare(Migration migration, AdminSession old, AdminSession next)
      throws SQLException {
    Map<String, String> wanted = new TreeMap<>();
    for (String database : migration.databases()) {
      String there = migration.rename().apply(database);
      String had = new Catalog(old.connection()).databaseCollation(database);
      String has = new Catalog(next.connection()).databaseCollation(there);
      if (had != null && (has == null || !Collation.named(had).equals(Collation.named(has)))) {
        wanted.put(there, had);
      }
    }
    return new DatabaseDefaults(next, wanted);
  }

  Check check() throws SQLException {
    Check check = new Check("The databases can keep their default collations");
    for (Map.Entry<String, String> database : wanted.entrySet()) {
      Collation collation = Collation.named(database.getValue());
      if (!Queries.list(
              next.connection(), "SHOW COLLATION", row -> Collation.named(row.getString(1)))
          .contains(collation)) {
        check.refuse(
            "%s lacks the collation %s, which is the default of database %s. Choose another on the"
                + " old side, with ALTER DATABASE.",
            next.address(), collation, Names.quote(database.getKey()));
      }
    }
    return check;
  }

  void apply() throws SQLException {
    for (Map.Entry<String, String> database : wanted.entrySet()) {
      String clause =
          Names.quote(database.getKey()) + " COLLATE " + Names.quote(database.getValue());
      next.execute("CREATE DATABASE IF NOT EXISTS " + clause);
      next.execute("ALTER DATABASE " + clause);
    }
  }
}
