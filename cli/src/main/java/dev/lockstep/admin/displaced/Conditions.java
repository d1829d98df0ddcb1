package dev.lockstep.admin.displaced;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.lockstep.common.table.Names;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.value.Sha256;
import dev.lockstep.common.value.StringType;
import dev.lockstep.common.wire.Json;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;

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

  /** Writes whether children refer to values of the row with the key that the saved row lacks. */
  void strands(TableNow.Link child) {
    from("EXISTS(SELECT 1", child.table());
    out.append("(" + quoted(child.columns()) + ") IN ");
    from("(SELECT " + quoted(table.namesAt(child.places())), table.source());
    identity();
    out.append(" AND (");
    equalTo(child.places(), table.namesAt(child.places()));
    out.append(") IS NOT TRUE) FOR SHARE)");
  }

  /**
   * The session variable that is true if a stranger has taken the key of the lost parent with these
   * values. A parent and its children arrive at the same name.
   */
  String strangerVariable(TableId parent, List<String> columns, List<Integer> places) {
    String identity =
        parent
            + quoted(columns).toLowerCase(Locale.ROOT)
            + Json.write(row.values().project(places));
    return "@lockstep_" + Sha256.hex(identity.getBytes(UTF_8)).substring(0, 32);
  }

  static String quoted(List<String> columns) {
    return columns.stream().map(Names::quote).collect(Collectors.joining(", "));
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
