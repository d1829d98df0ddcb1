package dev.lockstep.common.ddl;

import static java.nio.charset.StandardCharsets.UTF_8;

/** Statements as a source with the default database {@code shop} would log them. */
public final class Logged {
  private Logged() {}

  public static LoggedStatement of(String sql) {
    return of(sql.getBytes(UTF_8), "utf8mb4", 0, 0);
  }

  static LoggedStatement of(byte[] text, String charset, long sqlMode, int lowerCaseTableNames) {
    String collation = "utf8mb4_0900_ai_ci";
    return new LoggedStatement(
        text,
        "shop",
        new SessionSettings(sqlMode, 255, 255, 255, 0, 255, null, 1, 0, true, 1, 1, 0, null, false),
        new ServerContext(
            80402,
            lowerCaseTableNames,
            "InnoDB",
            charset,
            collation,
            collation,
            collation,
            "+00:00",
            true));
  }
}
