package dev.lockstep.admin.cutover;

import dev.lockstep.admin.check.Check;
import dev.lockstep.admin.objects.AdminSession;
import dev.lockstep.admin.objects.Migration;
import dev.lockstep.common.catalog.Catalog;
import dev.lockstep.common.schema.ColumnClause;
import dev.lockstep.common.schema.CreateTable;
import dev.lockstep.common.schema.CreateTableParser;
import dev.lockstep.common.schema.IndexClause;
import dev.lockstep.common.state.TableStatus;
import dev.lockstep.common.table.Names;
import dev.lockstep.common.table.TableDefinition;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;

/**
 * Finds the columns and indexes that a target's owner has added. They are the only differences that
 * a sink allows, and the sink of the way back would refuse the old side's table for lacking them.
 */
final class WayBackTables {
  private WayBackTables() {}

  static Check check(Migration migration, AdminSession old, AdminSession next) throws SQLException {
    Check check = new Check("The old side's tables have the new side's columns and indexes");
    Catalog onOld = new Catalog(old.connection());
    Catalog onNew = new Catalog(next.connection());
    for (TableStatus table : migration.tables()) {
      TableDefinition original = onOld.printedDefinition(table.source());
      TableDefinition copy = onNew.printedDefinition(table.target());
      if (original != null && copy != null) {
        compare(
            CreateTableParser.parse(original),
            CreateTableParser.parse(copy),
            next.address(),
            check);
      }
    }
    return check;
  }

  static void compare(CreateTable original, CreateTable copy, String newSide, Check check) {
    List<String> drops = new ArrayList<>();
    for (IndexClause index : copy.indexes()) {
      if (!index.isUnique() && !has(original, index)) {
        drops.add(index.drop());
      }
    }
    List<String> columns =
        copy.columns().stream()
            .map(ColumnClause::name)
            .filter(name -> original.column(name).isEmpty())
            .toList();
    columns.forEach(name -> drops.add("DROP COLUMN " + Names.quote(name)));
    if (!drops.isEmpty()) {
      check.refuse(
          "Table %1$s has %2$s of its own, so the old side could not follow it. Leave --reverse"
              + " out, or drop %3$s now, and add them again after the cut-over. %4$s on %5$s: ALTER"
              + " TABLE %1$s %6$s;",
          copy.id(),
          columns.isEmpty() ? "indexes" : "columns",
          columns.isEmpty() ? "them" : "them with their values",
          columns.isEmpty() ? "Run this" : "Save the values, and then run this",
          newSide,
          String.join(", ", drops));
    }
  }

  /** MySQL names the index that it makes for a foreign key, and not always in the same way. */
  private static boolean has(CreateTable original, IndexClause index) {
    boolean servesForeignKey =
        original.foreignKeys().stream().anyMatch(key -> key.isServedBy(index));
    return original.indexes().stream()
        .filter(other -> servesForeignKey || other.name().equalsIgnoreCase(index.name()))
        .anyMatch(other -> other.signature().equals(index.signature()));
  }
}
