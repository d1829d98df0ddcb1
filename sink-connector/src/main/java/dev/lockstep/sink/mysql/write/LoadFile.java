package dev.lockstep.sink.mysql.write;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.lockstep.common.table.Layout;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.value.Collation;
import dev.lockstep.common.value.ColumnType;
import dev.lockstep.common.value.IntegerType;
import dev.lockstep.common.value.JsonType;
import dev.lockstep.common.value.Row;
import dev.lockstep.common.value.SqlText;
import dev.lockstep.common.value.WireType;
import java.io.ByteArrayOutputStream;
import java.util.HexFormat;
import java.util.List;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/**
 * Rows in the default format of {@code LOAD DATA}, as utf8mb4 text. Each value is what its type
 * would write into a statement.
 */
final class LoadFile implements SqlText {
  private final Layout layout;
  private final List<Integer> columns;
  private final ByteArrayOutputStream lines = new ByteArrayOutputStream();
  private final StringBuilder line = new StringBuilder();
  private @Nullable ColumnType current;
  private boolean needsExpression;

  LoadFile(Layout layout, List<Integer> columns) {
    this.layout = layout;
    this.columns = columns;
  }

  /** Returns false, and leaves the row out, if a value can be written only as an expression. */
  boolean add(Row row) {
    line.setLength(0);
    needsExpression = false;
    for (int column : columns) {
      Object value = row.get(column);
      ColumnType type = layout.type(column);
      current = type;
      if (value == null) {
        line.append("\\N");
      } else {
        type.write(this, value);
      }
      if (needsExpression) {
        return false;
      }
      line.append('\t');
    }
    line.setCharAt(line.length() - 1, '\n');
    lines.writeBytes(line.toString().getBytes(UTF_8));
    return true;
  }

  int size() {
    return lines.size();
  }

  /** Returns the rows so far, and begins a new file. */
  byte[] take() {
    byte[] content = lines.toByteArray();
    lines.reset();
    return content;
  }

  String statement(TableId table) {
    StringJoiner fields = new StringJoiner(",", " (", ")");
    StringJoiner assignments = new StringJoiner(",", " SET ", "").setEmptyValue("");
    for (int column : columns) {
      String name = layout.quoted(column);
      String conversion = conversion(layout.type(column));
      String variable = "@lockstep_field" + column;
      fields.add(conversion == null ? name : variable);
      if (conversion != null) {
        assignments.add(name + "=" + conversion.formatted(variable));
      }
    }
    return "LOAD DATA LOCAL INFILE 'rows' REPLACE INTO TABLE "
        + table
        + " CHARACTER SET utf8mb4"
        + fields
        + assignments;
  }

  /**
   * As text, a number would be taken for a label, for the bits of its digits, or for the year 2000.
   */
  private static @Nullable String conversion(ColumnType type) {
    if (type.wireType() == WireType.BYTES) {
      return "UNHEX(%s)";
    }
    return type.wireType() == WireType.LONG && !(type instanceof IntegerType)
        ? "CAST(%s AS UNSIGNED)"
        : null;
  }

  /** All types but JSON append nothing but the digits of a number. */
  @Override
  public SqlText append(String sql) {
    needsExpression |= current instanceof JsonType;
    line.append(sql);
    return this;
  }

  @Override
  public SqlText append(long number) {
    line.append(number);
    return this;
  }

  @Override
  public SqlText string(String value) {
    needsExpression |= value.length() > LARGE;
    line.append(value.replace("\\", "\\\\").replace("\t", "\\t").replace("\n", "\\n"));
    return this;
  }

  @Override
  public SqlText bytes(byte[] value) {
    needsExpression |= value.length > LARGE || requireNonNull(current).wireType() != WireType.BYTES;
    if (!needsExpression) {
      HexFormat.of().formatHex(line, value);
    }
    return this;
  }

  @Override
  public SqlText unchecked(byte[] value, Collation collation) {
    needsExpression = true;
    return this;
  }
}
