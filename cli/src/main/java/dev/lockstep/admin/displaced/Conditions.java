package dev.lockstep.admin.displaced;

import dev.lockstep.common.table.Names;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.value.StringType;
import java.util.List;

/** Writes the conditions on one saved row that its server evaluates while the script runs. */
record Conditions(Script out, TableNow table, SavedRow row) {
  /** Writes the condition for the row with the saved row's key, or without a key for its equals. */
  void identity() {
    if (table.key().isEmpty()) {
      exactly();
    } else {
      equalTo(table.key(), table.namesAt(table.key()));
    }
  }

  /** Writes whether the table has the row as it was saved, and as many copies as it had then. */
  void present() {
    from("(SELECT COUNT(*)", table.source());
    if (!table.key().isEmpty()) {
      identity();
      out.append(" AND ");
    }
    exactly();
    out.append(" FOR UPDATE) >= " + (table.key().isEmpty() ? row.copyNumber() : 1));
  }

  /** Writes whether any row has the saved row's key, or without a key whether it is present. */
  void taken() {
    if (table.key().isEmpty()) {
      present();
      return;
    }
    from("EXISTS(SELECT 1", table.source());
    identity();
    out.append(" FOR UPDATE)");
  }

  /** Writes whether the row with the key is still the one that overwrote the saved row. */
  void unchangedSince(String replacedBy) {
    from("EXISTS(SELECT 1", table.source());
    identity();
    out.append(" AND " + table.hash() + " = " + replacedBy + " FOR UPDATE)");
  }

  /** Writes whether another row has the saved row's values in these columns. */
  void collides(List<Integer> unique) {
    from("EXISTS(SELECT 1", table.source());
    equalTo(unique, table.namesAt(unique));
    if (!table.key().isEmpty()) {
      out.append(" AND NOT (");
      identity();
      out.append(")");
    }
    out.append(" FOR UPDATE)");
  }

  /** A NULL in a foreign key refers to nothing. */
  boolean refersBy(TableNow.Link link) {
    return link.places().stream().allMatch(place -> row.values().get(place) != null);
  }

  /** Writes whether the table at the foreign key's other end has a row with these values. */
  void linked(TableNow.Link link) {
    from("EXISTS(SELECT 1", link.table());
    equalTo(link.places(), link.columns());
    out.append(" FOR SHARE)");
  }

  private void from(String select, TableId from) {
    out.append(select + " FROM " + from + " WHERE ");
  }

  private void equalTo(List<Integer> places, List<String> names) {
    for (int i = 0; i < places.size(); i++) {
      out.append(i == 0 ? "" : " AND ");
      equalTo(places.get(i), Names.quote(names.get(i)));
    }
  }

  private void equalTo(int place, String column) {
    ColumnMatch.Match match = table.columns().get(place);
    Object value = row.values().get(place);
    out.append(match.type().compared(column) + "=");
    if (value == null) {
      out.append("NULL");
    } else if (match.retyped()
        && match.type() instanceof StringType then
        && match.now() instanceof StringType now) {
      then.sortable(out.append("CONVERT("), value);
      out.append(
          " USING "
              + now.collation().charset()
              + ") COLLATE "
              + Names.quote(now.collation().toString()));
    } else {
      match.type().operand(out, value);
    }
  }

  /** A value that MySQL has converted to a new type can only be compared by that type's rules. */
  private void exactly() {
    out.append("TRUE");
    for (int place : table.written()) {
      ColumnMatch.Match match = table.columns().get(place);
      String column = Names.quote(match.name());
      Object value = row.values().get(place);
      out.append(" AND ");
      if (value == null) {
        out.append(column + " IS NULL");
      } else if (match.retyped()) {
        equalTo(place, column);
      } else {
        match.type().matchExactly(out, column, value);
      }
    }
  }
}
