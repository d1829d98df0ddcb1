package dev.lockstep.common.rows;

import dev.lockstep.common.table.Column;
import dev.lockstep.common.table.KeyPart;
import dev.lockstep.common.table.KeyRange;
import dev.lockstep.common.table.Names;
import dev.lockstep.common.value.ColumnType;
import dev.lockstep.common.value.EnumType;
import dev.lockstep.common.value.Row;
import dev.lockstep.common.value.SetType;
import dev.lockstep.common.value.StringType;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/**
 * Conditions on a table's key, and its order. A key that indexes a prefix is ordered by that
 * prefix: under a collation, whole values can tie where their prefixes do not. Where MySQL may have
 * to sort, text whose collation sorts and compares differently is ordered by its bytes, or a scan
 * by key ranges would miss rows.
 */
final class KeySql {
  private record Part(
      String column, ColumnType type, int prefix, boolean descending, boolean byBytes) {
    private String open() {
      return (byBytes ? "CAST(" : "") + (prefix == 0 ? "" : "LEFT(");
    }

    private String close() {
      return (prefix == 0 ? "" : "," + prefix + ")") + (byBytes ? " AS BINARY)" : "");
    }

    String ordered(String expression) {
      return open() + expression + close();
    }

    /** Writes a value as it is compared in the key's order. */
    void bound(Sql out, Object value, boolean standalone) {
      out.append(open());
      if (standalone) {
        type.sortable(out, value);
      } else {
        type.operand(out, value);
      }
      out.append(close());
    }
  }

  private final List<Part> parts = new ArrayList<>();
  private final boolean readByIndex;
  private final String orderBy;
  private final String tuple;
  private final boolean composite;

  /** A row comparison would match ENUM and SET by label, so keys are grouped by those parts. */
  private final List<Integer> grouped = new ArrayList<>();

  private final List<Integer> listed = new ArrayList<>();

  /** {@code columns} are those of the key's parts, in their order. */
  KeySql(List<Column> columns, List<KeyPart> key, boolean primary) {
    readByIndex = primary && key.stream().allMatch(part -> part.prefix() == 0);
    List<String> order = new ArrayList<>();
    List<String> compared = new ArrayList<>();
    for (int i = 0; i < key.size(); i++) {
      Column column = columns.get(i);
      boolean byBytes =
          !readByIndex
              && column.type() instanceof StringType text
              && !text.collation().sortsAsItCompares();
      Part part =
          new Part(
              Names.quote(column.name()),
              column.type(),
              key.get(i).prefix(),
              key.get(i).descending(),
              byBytes);
      parts.add(part);
      order.add(part.ordered(part.column()) + (part.descending() ? " DESC" : ""));
      if (key.size() > 1 && (part.type() instanceof EnumType || part.type() instanceof SetType)) {
        grouped.add(i);
        continue;
      }
      listed.add(i);
      compared.add(part.type().compared(part.column()));
      if (part.prefix() > 0) {
        compared.add(part.ordered(part.column()));
      }
    }
    orderBy = order.isEmpty() ? "" : " ORDER BY " + String.join(",", order);
    tuple = "(" + String.join(",", compared) + ")";
    composite = compared.size() > 1;
  }

  /** What follows the table's name in a query that is ordered by the key. */
  String indexHint() {
    return readByIndex ? " FORCE INDEX (PRIMARY)" : "";
  }

  String orderBy() {
    return orderBy;
  }

  /** Holds for the rows that have one of these keys. */
  void in(Sql out, List<Row> keys) {
    if (keys.isEmpty()) {
      out.append("FALSE");
      return;
    }
    requireKey();
    if (grouped.isEmpty()) {
      list(out, keys);
      return;
    }
    Map<Row, List<Row>> groups = new LinkedHashMap<>();
    keys.forEach(
        key -> groups.computeIfAbsent(key.project(grouped), group -> new ArrayList<>()).add(key));
    String separator = "(";
    for (List<Row> group : groups.values()) {
      out.append(separator);
      for (int i : grouped) {
        Part part = parts.get(i);
        part.bound(
            out.append(part.type().compared(part.column())).append("="),
            value(group.get(0), i),
            false);
        out.append(" AND ");
      }
      list(out, group);
      separator = " OR ";
    }
    out.append(")");
  }

  private void list(Sql out, List<Row> keys) {
    if (listed.isEmpty()) {
      out.append("TRUE");
      return;
    }
    out.append(tuple);
    String separator = composite ? " IN ((" : " IN (";
    for (Row key : keys) {
      for (int i : listed) {
        Part part = parts.get(i);
        part.type().operand(out.append(separator), value(key, i));
        if (part.prefix() > 0) {
          part.bound(out.append(","), value(key, i), false);
        }
        separator = ",";
      }
      separator = composite ? "),(" : ",";
    }
    out.append(composite ? "))" : ")");
  }

  void within(Sql out, KeyRange range, List<Row> changedKeys) {
    if (range.after() != null) {
      side(out.append(" AND "), range.after(), true);
    }
    if (range.upTo() != null) {
      side(out.append(" AND "), range.upTo(), false);
    }
    if (!changedKeys.isEmpty()) {
      // In this form the optimizer does not try to cut the range at every key.
      in(out.append(" AND IF("), changedKeys);
      out.append(",0,1)");
    }
  }

  /** Spelled out as {@code a>1 OR a=1 AND b>2}: a row comparison would not use the index. */
  private void side(Sql out, Row key, boolean after) {
    requireKey();
    out.append("(");
    for (int last = 0; last < parts.size(); last++) {
      out.append(last == 0 ? "" : " OR ");
      for (int i = 0; i < last; i++) {
        compare(out, parts.get(i), "=", value(key, i));
        out.append(" AND ");
      }
      String operator = after != parts.get(last).descending() ? ">" : "<";
      boolean inclusive = !after && last == parts.size() - 1;
      compare(out, parts.get(last), inclusive ? operator + "=" : operator, value(key, last));
    }
    out.append(")");
  }

  private static void compare(Sql out, Part part, String operator, Object value) {
    int listable = part.type().listableValues();
    if (listable == 0) {
      out.append(part.ordered(part.type().compared(part.column()))).append(operator);
      part.bound(out, value, false);
      return;
    }
    long bound = (Long) value;
    long step = operator.endsWith("=") ? 0 : 1;
    long first = operator.startsWith("<") ? 0 : bound + step;
    long last = Math.min(listable - 1L, operator.startsWith(">") ? listable : bound - step);
    if (first > last) {
      out.append("FALSE");
      return;
    }
    // The first member stands twice: MySQL takes a list of one for an equality, and then sorts.
    out.append(part.column()).append(" IN (").append(first);
    for (long member = Math.max(0, first); member <= last; member++) {
      out.append(",").append(member);
    }
    out.append(")");
  }

  /** An expression that is -1, 0 or 1 as {@code a} comes before, with or after {@code b}. */
  void order(Sql out, Row a, Row b) {
    requireKey();
    out.append("CASE");
    for (int i = 0; i < parts.size(); i++) {
      Part part = parts.get(i);
      for (String operator : List.of("<", ">")) {
        part.bound(out.append(" WHEN "), value(a, i), true);
        part.bound(out.append(operator), value(b, i), true);
        out.append(operator.equals("<") != part.descending() ? " THEN -1" : " THEN 1");
      }
    }
    out.append(" ELSE 0 END");
  }

  private void requireKey() {
    if (parts.isEmpty()) {
      throw new IllegalArgumentException("The table has no key");
    }
  }

  private static Object value(Row key, int part) {
    return Objects.requireNonNull(key.get(part), "A key has no NULL");
  }
}
