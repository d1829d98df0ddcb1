package dev.lockstep.common.rows;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.lockstep.common.wire.Json;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.Collectors;

/** Expressions that look into a row as {@code displaced_rows} holds it. */
public final class SavedSql {
  private SavedSql() {}

  /** The JSON path of a column, in {@code row_data} and in {@code raw_values}. */
  public static String path(String column) {
    return "_utf8mb4 x'"
        + HexFormat.of().formatHex(("$." + Json.write(column)).getBytes(UTF_8))
        + "'";
  }

  /** A hash that is equal for rows whose {@code rowData} agrees in these columns. */
  public static String hash(String rowData, List<String> columns) {
    return columns.stream()
        .map(SavedSql::path)
        .collect(Collectors.joining(",", "SHA2(JSON_EXTRACT(" + rowData + ",", "),256)"));
  }
}
