package dev.lockstep.admin.displaced;

import static java.util.Objects.requireNonNull;

import dev.lockstep.admin.Failure;
import dev.lockstep.common.rows.SavedSql;
import dev.lockstep.common.table.Column;
import dev.lockstep.common.table.Layout;
import dev.lockstep.common.value.ColumnType;
import dev.lockstep.common.value.EnumType;
import dev.lockstep.common.value.JsonType;
import dev.lockstep.common.value.Row;
import dev.lockstep.common.value.SetType;
import dev.lockstep.common.value.StringType;
import dev.lockstep.common.value.WireType;
import java.sql.ResultSet;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/** Reads a saved row's values back into the form in which the stream carries them. */
record SavedValues(Layout layout) {
  /** The cells for {@link #read}, each with a comma before it. */
  String select() {
    StringBuilder cells = new StringBuilder();
    for (Column column : layout.columns()) {
      ColumnType type = column.type();
      String path = SavedSql.path(column.name());
      String value = "JSON_EXTRACT(row_data, " + path + ")";
      String raw = "JSON_EXTRACT(raw_values, " + path + ")";
      // An ENUM or a SET has its number in raw_values, and any other column its bytes.
      cells.append(
          type instanceof EnumType || type instanceof SetType
              ? ", " + raw
              : ", IF(JSON_TYPE(%1$s) = 'BLOB', FROM_BASE64(SUBSTRING_INDEX(JSON_UNQUOTE(%1$s), ':', -1)), NULL)"
                  .formatted(raw));
      cells.append(", JSON_TYPE(" + value + ") = 'NULL' AND " + raw + " IS NULL");
      cells.append(", " + readable(type, value));
      cells.append(", " + (type instanceof JsonType json ? json.selectTypes(value) : "NULL"));
    }
    return cells.toString();
  }

  /** The expression that gives a value of {@code row_data} as a SELECT gives the column. */
  private static String readable(ColumnType type, String value) {
    String text = "JSON_UNQUOTE(" + value + ")";
    if (type instanceof JsonType) {
      return value;
    } else if (type.wireType() == WireType.BYTES) {
      return "UNHEX(" + text + ")";
    }
    return type instanceof StringType string
        ? "CONVERT(" + text + " USING " + string.collation().charset() + ")"
        : text;
  }

  /** Reads the cells that follow so many leading ones. */
  Row read(ResultSet result, int leading) throws SQLException {
    @Nullable Object[] values = new Object[layout.columns().size()];
    int at = leading;
    for (int i = 0; i < values.length; i++) {
      byte[] raw = result.getBytes(++at);
      boolean isNull = result.getBoolean(++at);
      byte[] readable = result.getBytes(++at);
      byte[] jsonTypes = result.getBytes(++at);
      byte[] cell = raw == null ? readable : raw;
      if (!isNull && cell == null) {
        throw layout.inColumn(
            i,
            Failure.error("A saved value cannot be read. Raise the target's max_allowed_packet."));
      } else if (!isNull) {
        ColumnType type = layout.type(i);
        values[i] =
            type instanceof JsonType json
                ? json.read(requireNonNull(cell), jsonTypes)
                : type.read(requireNonNull(cell));
      }
    }
    return new Row(values);
  }
}
