package dev.lockstep.admin.displaced;

import dev.lockstep.common.mysql.Endpoint;
import dev.lockstep.common.table.Names;
import dev.lockstep.common.value.EnumType;
import dev.lockstep.common.value.StringType;
import java.util.List;

/**
 * The statements for one saved row. Each write happens only if the server's rows allow it when the
 * script runs, so a second run repeats nothing.
 */
final class RowStatements {
  private static final String ALLOWED = "@lockstep_ok";

  private final Script out;
  private final TableNow table;
  private final SavedRow row;

  private final Conditions where;

  RowStatements(Script out, TableNow table, SavedRow row) {
    this.out = out;
    this.table = table;
    this.row = row;

    this.where = new Conditions(out, table, row);
  }

  /** Notes whether another row has this lost row's key, so that its children do not go to that. */
  void noteStranger() {
    for (TableNow.Link child : table.children()) {
      out.append(
          "SET "
              + where.strangerVariable(
                  table.source(), table.namesAt(child.places()), child.places())
              + " = ");
      where.taken();
      out.append(" AND NOT ");
      where.present();
      out.end();
    }
  }

  /** Deletes again a row that the target had deleted, unless it has children. */
  void delete(boolean evenIfChanged) {
    out.comment("Saved row " + row.id());
    out.append("SET " + ALLOWED + " = ");
    if (evenIfChanged) {
      where.taken();
    } else {
      where.present();
    }
    for (TableNow.Link child : table.children()) {
      out.append(" AND NOT ");
      where.linked(child);
    }
    out.end();
    out.append("DELETE FROM " + table.source());
    endWithIdentity();
  }

  /** Writes the row, unless it lacks one of these parents. */
  void write(List<TableNow.Link> parents, boolean overwrites) {
    out.comment("Saved row " + row.id());
    // Strict mode refuses an ENUM's error value.
    boolean lenient = table.written().stream().anyMatch(this::isEnumError);
    if (lenient) {
      out.append("SET sql_mode = ").string(Endpoint.LENIENT_SQL_MODE).end();
    }
    String replacedBy = row.replacedBy();
    if (!table.key().isEmpty() && overwrites) {
      for (TableNow.Link child : strandable()) {
        printIf("Changes a value that other rows referred to, so check those: %s.");
        where.strands(child);
        out.end();
      }
      update(where::taken, parents);
      insert(parents);
    } else if (!table.key().isEmpty() && replacedBy != null) {
      update(() -> mayUndo(replacedBy), parents);
    } else {
      insert(parents);
    }
    if (lenient) {
      out.append("SET sql_mode = ").string(Endpoint.SQL_MODE).end();
    }
  }

  private void mayUndo(String replacedBy) {
    where.unchangedSince(replacedBy);
    for (TableNow.Link child : strandable()) {
      out.append(" AND NOT ");
      where.strands(child);
    }
  }

  /** The foreign keys that refer to columns which an UPDATE by the key can change. */
  private List<TableNow.Link> strandable() {
    return table.children().stream()
        .filter(child -> !table.key().containsAll(child.places()))
        .toList();
  }

  private boolean isEnumError(int place) {
    return table.columns().get(place).type() instanceof EnumType
        && Long.valueOf(0).equals(row.values().get(place));
  }

  private void update(Runnable condition, List<TableNow.Link> parents) {
    allowIf(condition, parents);
    String separator = "UPDATE " + table.source() + " SET ";
    for (int place : table.written()) {
      out.append(separator + Names.quote(table.columns().get(place).name()) + " = ");
      value(place);
      separator = ", ";
    }
    endWithIdentity();
  }

  private void insert(List<TableNow.Link> parents) {
    allowIf(this::absent, parents);
    String columns = Conditions.quoted(table.namesAt(table.written()));
    String separator = "INSERT INTO " + table.source() + " (" + columns + ") SELECT ";
    for (int place : table.written()) {
      out.append(separator);
      value(place);
      separator = ", ";
    }
    out.append(" FROM DUAL WHERE " + ALLOWED).end();
  }

  private void absent() {
    out.append("NOT ");
    where.taken();
  }

  private void allowIf(Runnable condition, List<TableNow.Link> parents) {
    out.append("SET " + ALLOWED + " = ");
    condition.run();
    for (List<Integer> unique : table.uniques()) {
      if (!unique.equals(table.key())) {
        out.append(" AND NOT ");
        where.collides(unique);
      }
    }
    for (TableNow.Link parent : table.parents()) {
      String stranger = where.strangerVariable(parent.table(), parent.columns(), parent.places());
      out.append(" AND " + stranger + " IS NOT TRUE");
      if (parents.contains(parent) && where.refersBy(parent)) {
        out.append(" AND ");
        where.linked(parent);
      }
    }
    out.end();
  }

  private void endWithIdentity() {
    out.append(" WHERE " + ALLOWED + " AND ");
    where.identity();
    out.append(" LIMIT 1").end();
  }

  private void value(int place) {
    ColumnMatch.Match column = table.columns().get(place);
    Object value = row.values().get(place);
    if (value == null) {
      out.append("NULL");
    } else if (column.retyped() && column.type() instanceof StringType text) {
      // This names the bytes' character set, which may no longer be the column's.
      text.sortable(out, value);
    } else {
      column.type().write(out, value);
    }
  }

  /**
   * Has the client print a line if the row is not as it was saved, or lacks one of these parents.
   */
  void report(List<TableNow.Link> parents) {
    if (row.added()) {
      printIf("Not deleted: %s. It has changed since, or other rows refer to it.");
      where.taken();
      out.end();
      return;
    }
    printIf(
        "Not put back: %s. The server has changed that key since, another row has a unique value of"
            + " it, or a foreign key stands in the way.");
    out.append("NOT ");
    where.present();
    out.end();
    for (TableNow.Link parent : parents) {
      if (where.refersBy(parent)) {
        printIf("Without its parent: %s.");
        where.present();
        out.append(" AND NOT ");
        where.linked(parent);
        out.end();
      }
    }
  }

  private void printIf(String message) {
    out.append("SELECT ").string(message.formatted(table.describe(row)));
    out.append(" AS problem FROM DUAL WHERE ");
  }
}
