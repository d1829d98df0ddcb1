package dev.lockstep.common.table;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.lockstep.common.Refusal;
import dev.lockstep.common.value.ColumnDefinition;
import dev.lockstep.common.value.ColumnType;
import dev.lockstep.common.value.ColumnTypes;
import dev.lockstep.common.value.JsonType;
import dev.lockstep.common.value.Row;
import dev.lockstep.common.value.Sha256;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.StringJoiner;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A table's columns and key: what both a binlog TABLE_MAP event and a table definition give. */
public final class Layout {
  private static final int FINGERPRINT_DIGITS = 12;
  private static final int LONGEST_SHOWN = 80;

  private final TableId table;
  private final List<Column> columns;
  private final List<Integer> key;
  private final String fingerprint;

  /** The key is a list of positions in {@code columns}, empty for a table without one. */
  public Layout(TableId table, List<Column> columns, List<Integer> key) {
    this.table = table;
    this.columns = List.copyOf(columns);
    this.key = List.copyOf(key);
    StringBuilder signatures = new StringBuilder();
    for (Column column : columns) {
      signatures.append(Names.quote(column.name())).append(column.type().signature()).append(';');
    }
    this.fingerprint =
        Sha256.hex(signatures.toString().getBytes(UTF_8)).substring(0, FINGERPRINT_DIGITS);
  }

  public static Layout of(TableDefinition definition) {
    List<Column> columns = new ArrayList<>();
    for (ColumnDefinition column : definition.columns()) {
      try {
        columns.add(new Column(column.name(), ColumnTypes.of(column)));
      } catch (Refusal e) {
        throw inColumn(definition.id(), column.name(), e);
      }
    }
    List<Integer> key = new ArrayList<>();
    for (KeyPart part : definition.key()) {
      key.add(position(columns, part.column()));
      if (key.contains(-1)) {
        throw new Refusal(
            "The key of %s uses %s, which is not among its columns. Grant SELECT on the whole table."
                .formatted(definition.id(), Names.quote(part.column())));
      }
    }
    return new Layout(definition.id(), columns, key);
  }

  /** Java may take two names for equal that MySQL tells apart, so the exact spelling wins. */
  private static int position(List<Column> columns, String name) {
    int found = -1;
    for (int i = 0; i < columns.size(); i++) {
      String own = columns.get(i).name();
      found = own.equals(name) || (found < 0 && own.equalsIgnoreCase(name)) ? i : found;
    }
    return found;
  }

  /** Prefixes a refusal about one value with its column and table. */
  public Refusal inColumn(int column, Refusal refusal) {
    return inColumn(table, columns.get(column).name(), refusal);
  }

  private static Refusal inColumn(TableId table, String column, Refusal refusal) {
    return refusal.within("Column " + Names.quote(column) + " of " + table + ": ");
  }

  public TableId table() {
    return table;
  }

  public List<Column> columns() {
    return columns;
  }

  public List<String> names() {
    return columns.stream().map(Column::name).toList();
  }

  public ColumnType type(int column) {
    return columns.get(column).type();
  }

  /** The column's name as it stands in SQL. */
  public String quoted(int column) {
    return Names.quote(columns.get(column).name());
  }

  /** The positions of these columns. A name that the table lacks is left out. */
  public List<Integer> positionsOf(List<String> names) {
    return names.stream().map(name -> position(columns, name)).filter(i -> i >= 0).toList();
  }

  /** The positions of all columns but these. */
  public List<Integer> positionsWithout(List<String> left) {
    return IntStream.range(0, columns.size())
        .filter(i -> !left.contains(columns.get(i).name()))
        .boxed()
        .toList();
  }

  /** With only the columns at these positions. It has no key if one of the key's is missing. */
  public Layout project(List<Integer> kept) {
    return new Layout(
        table,
        kept.stream().map(columns::get).toList(),
        kept.containsAll(key) ? key.stream().map(kept::indexOf).toList() : List.of());
  }

  public List<Integer> key() {
    return key;
  }

  public Row keyOf(Row row) {
    return row.project(key);
  }

  /** The key for a message, with long values cut short. */
  public String describeKey(Row key) {
    StringJoiner text = new StringJoiner(", ", "(", ")");
    for (int i = 0; i < key.size(); i++) {

      Object value = key.get(i);
      String shown =
          value instanceof byte[] bytes
              ? "0x" + HexFormat.of().formatHex(bytes)
              : String.valueOf(value);
      if (shown.length() > LONGEST_SHOWN) {
        shown = shown.substring(0, LONGEST_SHOWN) + "...";
      }
      shown = shown.replaceAll("\\p{Cntrl}", "?");
      text.add(
          quoted(this.key.get(i)) + " = " + (value instanceof String ? "'" + shown + "'" : shown));
    }
    return text.toString();
  }

  /** A row for a message, by its key if it has one. */
  public String describeRow(Row row) {
    return key.isEmpty() ? "a row" : "the row with key " + describeKey(keyOf(row));
  }

  public boolean hasJson() {
    return columns().stream().anyMatch(column -> column.type() instanceof JsonType);
  }

  /** Covers the columns' names and signatures, and neither the table's name nor its key. */
  public String fingerprint() {
    return fingerprint;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return this == other
        || (other instanceof Layout layout
            && table.equals(layout.table)
            && columns.equals(layout.columns)
            && key.equals(layout.key));
  }

  @Override
  public int hashCode() {
    return 31 * table.hashCode() + fingerprint.hashCode();
  }

  @Override
  public String toString() {
    return table + " " + fingerprint;
  }
}
