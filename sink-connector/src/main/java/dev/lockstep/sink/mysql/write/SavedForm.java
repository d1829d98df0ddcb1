package dev.lockstep.sink.mysql.write;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.lockstep.common.rows.TableSql;
import dev.lockstep.common.table.Column;
import dev.lockstep.common.table.LayoutText;
import dev.lockstep.common.table.Names;
import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.common.value.BitType;
import dev.lockstep.common.value.ColumnType;
import dev.lockstep.common.value.EnumType;
import dev.lockstep.common.value.JsonType;
import dev.lockstep.common.value.OpaqueType;
import dev.lockstep.common.value.SetType;
import dev.lockstep.common.value.Sha256;
import dev.lockstep.common.value.StringType;
import dev.lockstep.common.value.TemporalType;
import dev.lockstep.common.value.WireType;
import dev.lockstep.common.wire.Json;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.Collectors;

/**
 * The expressions that turn a table's row into its form in {@code displaced_rows}. The server
 * evaluates them, so a saved row never passes through the worker.
 *
 * <p>{@code row_data} has every stored column, in a form that a person can read. Where that form
 * would not give the value back, {@code raw_values} has the value too, and is the one that counts.
 */
final class SavedForm {
  /** Stands in {@code row_data} for a value that only {@code raw_values} has. */
  private static final String ELSEWHERE = "'(in raw_values)'";

  /** MySQL refuses a document that is nested more deeply. */
  private static final int MAX_JSON_DEPTH = 100;

  private final List<String> readable = new ArrayList<>();
  private final List<String> raw = new ArrayList<>();
  private final List<String> needsRaw = new ArrayList<>();
  private final List<String> lengths = new ArrayList<>();
  private final long packetBytes;
  private final long shareBytes;
  private final String layout;
  private long nameBytes;

  /** No JSON value can be longer than {@code packetBytes}, the server's max_allowed_packet. */
  SavedForm(TableDefinition actual, long packetBytes) {
    TableSql sql = new TableSql(actual, false, null);
    List<Column> columns = sql.storedColumns().stream().map(sql.layout().columns()::get).toList();
    this.packetBytes = packetBytes;
    this.layout = Json.write(LayoutText.of(sql.layout().project(sql.storedColumns())));
    this.shareBytes =
        packetBytes * 3 / 4 / Math.max(1, columns.stream().filter(SavedForm::mayBeLong).count());
    columns.forEach(this::add);
  }

  private static boolean mayBeLong(Column column) {
    return column.type() instanceof StringType text
        ? text.kind() == StringType.Kind.BLOB
        : column.type() instanceof JsonType || column.type() instanceof OpaqueType;
  }

  private void add(Column column) {
    ColumnType type = column.type();
    String name = Names.quote(column.name());
    String key = "_utf8mb4 x'" + HexFormat.of().formatHex(column.name().getBytes(UTF_8)) + "',";
    String bytes = "CAST(" + name + " AS BINARY)";
    String length = "LENGTH(" + name + ")";
    String shown = name;
    nameBytes += column.name().length();
    if (type instanceof JsonType) {
      // In row_data, a JSON null looks like an SQL NULL.
      String tooDeep = "JSON_DEPTH(%s) >= %d".formatted(name, MAX_JSON_DEPTH);
      addRaw(key, tooDeep + " OR JSON_TYPE(" + name + ") = 'NULL'", bytes);
      shown =
          "IF(%s, JSON_EXTRACT(JSON_ARRAY(%s), '$[0]'), %s)".formatted(tooDeep, ELSEWHERE, name);
      lengths.add("JSON_STORAGE_SIZE(" + name + ")");
    } else if (type instanceof EnumType || type instanceof SetType) {
      // A label can be empty, or stand twice.
      addRaw(key, name + " IS NOT NULL", "CAST(" + name + " AS UNSIGNED)");
    } else if (type instanceof BitType) {
      shown = "CAST(" + name + " AS UNSIGNED)";
    } else if (type instanceof TemporalType) {
      shown = "CAST(" + name + " AS CHAR)";
    } else if (type instanceof StringType text && type.wireType() == WireType.STRING) {
      String charset = text.collation().charset();
      String tooLong = length + " > " + shareBytes / (charset.startsWith("utf8") ? 1 : 3);
      // A byte that stands for no character does not survive a conversion.
      String invalid =
          "NOT (CAST(CONVERT(CONVERT(%s USING utf16) USING %s) AS BINARY) <=> %s)"
              .formatted(name, charset, bytes);
      addRaw(key, tooLong + " OR " + invalid, bytes);
      shown =
          "IF(%s OR %s, %s, CONVERT(%s USING utf8mb4))"
              .formatted(tooLong, invalid, ELSEWHERE, name);
      lengths.add(length);
    } else if (type.wireType() == WireType.BYTES) {
      String tooLong = length + " > " + shareBytes / 2;
      addRaw(key, tooLong, bytes);
      shown = "IF(%s, %s, HEX(%s))".formatted(tooLong, ELSEWHERE, name);
      lengths.add(length);
    }
    readable.add(key + shown);
  }

  private void addRaw(String key, String condition, String value) {
    needsRaw.add("(" + condition + ")");
    raw.add(key + "IF(" + condition + ", " + value + ", NULL)");
  }

  /** The columns' types, as JSON. The table may have others by the time that a row is put back. */
  String layout() {
    return layout;
  }

  String layoutId() {
    return Sha256.hex(layout.getBytes(UTF_8)).substring(0, 16);
  }

  /** It gives NULL for a row that is too large, where MySQL would leave a value out and warn. */
  String rowData() {
    return "IF(%s < %d, JSON_OBJECT(%s), NULL)"
        .formatted(leastBytes(), packetBytes, String.join(",", readable));
  }

  /** The patch drops the members that are null. */
  String rawValues() {
    return raw.isEmpty()
        ? "NULL"
        : "IF(%s < %d AND (%s), JSON_MERGE_PATCH(JSON_OBJECT(), JSON_OBJECT(%s)), NULL)"
            .formatted(
                leastBytes(), packetBytes, String.join(" OR ", needsRaw), String.join(",", raw));
  }

  /** About the least that a saved row takes. It is cheap to compute. */
  String leastBytes() {
    return lengths.stream()
        .map(length -> " + IFNULL(" + length + ", 0)")
        .collect(Collectors.joining("", "(" + nameBytes, ")"));
  }
}
