package dev.lockstep.sink.mysql.ddl;

import dev.lockstep.common.ddl.ServerContext;
import dev.lockstep.common.ddl.SessionSettings;
import dev.lockstep.common.ddl.StatementText;
import java.math.BigDecimal;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;

/** Makes a session on the target behave as the one that ran a statement on the source. */
final class ReplaySession {
  private static final int UNKNOWN_VARIABLE = 1193;
  private static final int NEEDS_PRIVILEGE = 1227;
  private static final int UNKNOWN_TIME_ZONE = 1298;

  private final Connection session;

  ReplaySession(Connection session) {
    this.session = session;
  }

  /** Whether the switch is off now. A server that lacks it behaves as if it were. */
  boolean turnOff(String variable) throws SQLException {
    try (var query = session.createStatement();
        ResultSet row = query.executeQuery("SELECT @@session." + variable)) {
      if (row.next() && row.getBoolean(1)) {
        set(Map.of(variable, 0));
      }
      return true;
    } catch (SQLException e) {
      if (e.getErrorCode() != UNKNOWN_VARIABLE && e.getErrorCode() != NEEDS_PRIVILEGE) {
        throw e;
      }
      return e.getErrorCode() == UNKNOWN_VARIABLE;
    }
  }

  /** Afterwards the session reads the statement's charset, so it must be sent nothing but ASCII. */
  void imitate(StatementText text) throws SQLException {
    SessionSettings settings = text.statement().settings();
    ServerContext origin = text.origin();
    setTimeZone(settings, origin);
    Map<String, Object> values = new LinkedHashMap<>();
    // The source has done the checking, and the target may not hold the other table, or not yet.
    values.put("foreign_key_checks", 0);
    values.put(
        "timestamp",
        BigDecimal.valueOf(settings.timestampSeconds())
            .add(BigDecimal.valueOf(settings.microseconds(), 6)));
    values.put("auto_increment_increment", settings.autoIncrementIncrement());
    values.put("auto_increment_offset", settings.autoIncrementOffset());
    values.put("lc_time_names", settings.lcTimeNames());
    values.put(
        "explicit_defaults_for_timestamp",
        Objects.requireNonNullElse(settings.explicitDefaultsForTimestamp(), true) ? 1 : 0);
    values.put("default_storage_engine", origin.defaultEngine());
    values.put("default_collation_for_utf8mb4", origin.defaultCollationForUtf8mb4());
    values.put("collation_server", origin.serverCollation());
    values.put("character_set_client", text.charset().name());
    if (text.printedByServer()) {
      values.put("collation_connection", origin.defaultCollationForUtf8mb4());
      values.put("sql_mode", settings.sqlMode() & ~SessionSettings.NO_BACKSLASH_ESCAPES);
    } else {
      values.put("collation_connection", origin.connectionCollation());
      values.put("sql_mode", settings.sqlMode());
    }
    set(values);
  }

  /** A zone whose offset varies is best known by its name, if the target has zone tables. */
  private void setTimeZone(SessionSettings settings, ServerContext origin) throws SQLException {
    String zone = settings.timeZone();
    String offset = origin.zoneOffset();
    if (zone != null && !origin.zoneFixed() && !zone.equalsIgnoreCase("SYSTEM")) {
      try {
        set(Map.of("time_zone", zone));
        return;
      } catch (SQLException e) {
        if (e.getErrorCode() != UNKNOWN_TIME_ZONE) {
          throw e;
        }
      }
    }
    set(Map.of("time_zone", Objects.requireNonNullElse(offset, "+00:00")));
  }

  private void set(Map<String, Object> values) throws SQLException {
    String sql =
        values.keySet().stream()
            .map(name -> "@@session." + name + " = ?")
            .collect(Collectors.joining(", ", "SET ", ""));
    try (PreparedStatement set = session.prepareStatement(sql)) {
      int index = 1;
      for (Object value : values.values()) {
        set.setObject(index++, value);
      }
      set.execute();
    }
  }

  /**
   * The driver would encode a string again. A binary variable reaches the parser as it is, and
   * PREPARE takes one statement only.
   */
  void execute(byte[] statement) throws SQLException {
    try (var command = session.createStatement()) {
      command.execute("SET @lockstep_ddl = x'" + HexFormat.of().formatHex(statement) + "'");
      command.execute("PREPARE lockstep_ddl FROM @lockstep_ddl");
      command.execute("EXECUTE lockstep_ddl");
    }
  }
}
