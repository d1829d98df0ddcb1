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
  private final StringBuilder text = new StringBuilder();
  private @Nullable ColumnType current;
  private boolean needsExpression;

  LoadFile(Layout layout, List<Integer> columns) {
    this.layout = layout;
    this.columns = columns;
  }

  /** Returns false, and is of no more use, if a value can be written only as an expression. */
  boolean add(Row row) {
    for (int column : columns) {
      Object value = row.get(column);
      ColumnType type = layout.type(column);
      current = type;
      if (value == null) {
        text.append("\\N");
      } else {
        type.write(this, value);
      }
      text.append('\t');
    }
    text.setCharAt(text.length() - 1, '\n');
    return !needsExpression;
  }

  int characters() {
    return text.length();
  }

  byte[] bytes() {
    return text.toString().getBytes(UTF_8);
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
    text.append(sql);
    return this;
  }

  @Override
  public SqlText append(long number) {
    text.append(number);
    return this;
  }

  @Override
  public SqlText string(String value) {
    needsExpression |= value.length() > LARGE;
    text.append(value.replace("\\", "\\\\").replace("\t", "\\t").replace("\n", "\\n"));
    return this;
  }

  @Override
  public SqlText bytes(byte[] value) {
    needsExpression |= value.length > LARGE || requireNonNull(current).wireType() != WireType.BYTES;
    if (!needsExpression) {
      HexFormat.of().formatHex(text, value);
    }
    return this;
  }

  @Override
  public SqlText unchecked(byte[] value, Collation collation) {
    needsExpression = true;
    return this;
  }
}
