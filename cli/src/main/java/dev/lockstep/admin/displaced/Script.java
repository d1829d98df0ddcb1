package dev.lockstep.admin.displaced;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.lockstep.common.value.Collation;
import dev.lockstep.common.value.SqlText;
import java.util.HexFormat;
import java.util.function.Consumer;
import java.util.regex.Pattern;

/**
 * Writes statements for the {@code mysql} client. They are printable ASCII without a backslash, so
 * that no character set or sql_mode of the client can change what they mean.
 */
final class Script implements SqlText {
  private static final Pattern PLAIN = Pattern.compile("[ -\\[\\]-~]*+");

  /** A longer value goes into a variable first, so that no statement outgrows a packet. */
  private static final int LONGEST_INLINE = 16 * 1024;

  private static final int PIECE = 1024 * 1024;

  private final Consumer<String> lines;
  private final StringBuilder text = new StringBuilder();
  private int variables;

  Script(Consumer<String> lines) {
    this.lines = lines;
  }

  @Override
  public Script append(String sql) {
    text.append(sql);
    return this;
  }

  @Override
  public Script append(long number) {
    text.append(number);
    return this;
  }

  @Override
  public Script string(String value) {
    byte[] bytes = value.getBytes(UTF_8);
    if (bytes.length > LONGEST_INLINE) {
      return append("CONVERT(").bytes(bytes).append(" USING utf8mb4)");
    }
    return PLAIN.matcher(value).matches()
        ? append("'" + value.replace("'", "''") + "'")
        : append("_utf8mb4 ").bytes(bytes);
  }

  @Override
  public Script bytes(byte[] value) {
    if (value.length <= LONGEST_INLINE) {
      return append(hex(value, 0, value.length));
    }
    String variable = "@lockstep_" + variables++;
    assign(variable, value);
    return append(variable);
  }

  @Override
  public Script unchecked(byte[] value, Collation collation) {
    return append("_" + collation.charset() + " " + hex(value, 0, value.length))
        .append(" COLLATE " + collation);
  }

  /** Ends the statement. One that names a table or a column in other characters is prepared. */
  void end() {
    if (PLAIN.matcher(text).matches()) {
      lines.accept(text + ";");
    } else {
      assign("@lockstep_sql", text.toString().getBytes(UTF_8));
      lines.accept("SET @lockstep_sql = CONVERT(@lockstep_sql USING utf8mb4);");
      lines.accept("PREPARE lockstep FROM @lockstep_sql; EXECUTE lockstep;");
    }
    text.setLength(0);
    variables = 0;
  }

  /** Writes a statement that ends the script with this text, if the condition's query has a row. */
  void stopIfAny(String problem, Consumer<Script> query) {
    // Outside a stored program, only a rejected value can carry a text into an error.
    query.accept(append("SET sql_mode = IF(EXISTS("));
    append("), ").string(problem.replace(',', ';')).append(", @@sql_mode)").end();
  }

  /** The text must be Lockstep's own. */
  void comment(String comment) {
    lines.accept("-- " + comment);
  }

  /** CONCAT gives NULL for a value that outgrows a packet, which must not be stored. */
  private void assign(String variable, byte[] value) {
    for (int from = 0; from < value.length; from += PIECE) {
      String piece = hex(value, from, Math.min(value.length, from + PIECE));
      lines.accept(
          "SET %s = %s;"
              .formatted(variable, from == 0 ? piece : "CONCAT(" + variable + ", " + piece + ")"));
    }
    if (value.length > PIECE) {
      new Script(lines)
          .stopIfAny(
              "Nothing was put back. Raise max_allowed_packet above " + value.length,
              query -> query.append("SELECT 1 FROM DUAL WHERE " + variable + " IS NULL"));
    }
  }

  private static String hex(byte[] value, int from, int to) {
    return "x'" + HexFormat.of().formatHex(value, from, to) + "'";
  }
}
