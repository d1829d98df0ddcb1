package dev.lockstep.sink.mysql.ddl;

import com.mysql.cj.exceptions.MysqlErrorNumbers;
import dev.lockstep.common.Refusal;
import dev.lockstep.common.catalog.Catalog;
import dev.lockstep.common.ddl.LoggedStatement;
import dev.lockstep.common.ddl.ParsedDdl;
import dev.lockstep.common.ddl.ServerContext;
import dev.lockstep.common.ddl.SessionSettings;
import dev.lockstep.common.ddl.Statement.TableDdl;
import dev.lockstep.common.ddl.Statement.TableDdl.Kind;
import dev.lockstep.common.ddl.StatementText;
import dev.lockstep.common.ddl.Statements;
import dev.lockstep.common.mysql.Endpoint;
import dev.lockstep.common.mysql.Queries;
import dev.lockstep.common.mysql.Sessions;
import dev.lockstep.common.schema.ConstraintNames;
import dev.lockstep.common.sql.TokenSpan;
import dev.lockstep.common.table.RenameRules;
import dev.lockstep.common.table.TableId;
import java.math.BigDecimal;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Runs a source's CREATE, ALTER and TRUNCATE statements in one session of a target, to the same
 * effect.
 */
public final class DdlReplay {
  private static final int NOT_SUPPORTED = 1235;
  private static final int TABLE_WITHOUT_PRIMARY_KEY = 3750;
  private static final String GENERATE_KEY = "sql_generate_invisible_primary_key";
  private static final String REQUIRE_KEY = "sql_require_primary_key";

  /** Undoes {@link #imitateSource}. It is ASCII, which every client charset can read. */
  private static final String OWN_SETTINGS =
      """
      %s, timestamp = DEFAULT, auto_increment_increment = DEFAULT, auto_increment_offset = DEFAULT,
        lc_time_names = DEFAULT, default_storage_engine = DEFAULT, collation_server = DEFAULT,
        default_collation_for_utf8mb4 = DEFAULT, foreign_key_checks = ON, @lockstep_ddl = NULL
      """
          .formatted(Endpoint.SESSION);

  private final Connection session;
  private final SessionVariables variables;
  private final boolean generatesKeys;
  private final boolean strict;

  /** The session must have no default database. It stays lenient about definitions for good. */
  public DdlReplay(Connection session) throws SQLException {
    this.session = session;
    variables = new SessionVariables(session);
    generatesKeys = !variables.tryOverride(GENERATE_KEY, 0);
    variables.tryOverride(REQUIRE_KEY, 0);
    strict = !variables.tryOverride("innodb_strict_mode", 0);
    variables.tryOverride("restrict_fk_on_non_standard_key", 0);
  }

  public boolean uses(Connection connection) {
    return session.equals(connection);
  }

  /**
   * Runs one statement, after creating the database of a new table if it is missing. Afterwards the
   * session either has its own settings again, or is closed.
   *
   * @param ddl what {@link Statements#classify} made of the statement
   * @param databaseCollation the default of the table's database on the source; if null, the target
   *     database's applies
   */
  public void run(
      LoggedStatement statement,
      TableDdl ddl,
      RenameRules rename,
      @Nullable String databaseCollation)
      throws SQLException {
    ParsedDdl parsed = ParsedDdl.of(statement);
    if (ddl.kind() == Kind.DROP || ddl.kind() == Kind.RENAME || !ddl.equals(parsed.ddl())) {
      throw new IllegalArgumentException("Not the CREATE, ALTER or TRUNCATE of " + ddl.tables());
    }
    TableId table = rename.apply(ddl.tables().get(0));
    ConstraintNames constraints =
        new ConstraintNames(
            rename.movesTablesInto(table.database())
                ? new Catalog(session).constraints(table.database())
                : List.of());
    int version = session.getMetaData().getDatabaseMajorVersion();
    ReplayText replay = new ReplayText(parsed, rename, constraints, databaseCollation, version);
    byte[] sql = replay.bytes();

    if (generatesKeys && createsTableWithoutKey(parsed)) {
      throw new Refusal(keyPolicy(table, GENERATE_KEY));
    }
    if (ddl.kind() == Kind.CREATE) {
      TableDdlStatements.createDatabaseIfMissing(session, table.database(), databaseCollation);
    }
    for (TableDdl.Rename moved : ddl.renames()) {
      TableDdlStatements.createDatabaseIfMissing(
          session, rename.apply(moved.to()).database(), databaseCollation);
    }
    String database = replay.defaultDatabase();
    boolean reusable = false;
    try {
      if (database != null) {
        session.setCatalog(database);
      }
      imitateSource(variables, parsed.text());
      executeOn(table, sql);
      // A default database cannot be unset.
      reusable = database == null && restoreSettings();
    } finally {
      if (!reusable) {
        Sessions.cut(session);
      }
    }
  }

  /** A failure here must not pass for one of the statement, which has run. */
  private boolean restoreSettings() {
    try {
      Queries.execute(session, OWN_SETTINGS);
      return true;
    } catch (SQLException e) {
      return false;
    }
  }

  private void executeOn(TableId table, byte[] sql) throws SQLException {
    try {
      execute(session, sql);
    } catch (SQLException e) {
      if (e.getErrorCode() == TABLE_WITHOUT_PRIMARY_KEY) {
        throw new Refusal(keyPolicy(table, REQUIRE_KEY), e);
      }
      if (e.getErrorCode() == MysqlErrorNumbers.ER_TOO_BIG_ROWSIZE && strict) {
        throw new Refusal(
            "Table %s is too wide for the target while innodb_strict_mode is ON. The statement was not applied. Grant SESSION_VARIABLES_ADMIN to the sink's account, then restart the task."
                .formatted(table),
            e);
      }
      if (e.getErrorCode() == NOT_SUPPORTED
          && String.valueOf(e.getMessage()).contains(GENERATE_KEY)) {
        throw new Refusal(keyPolicy(table, GENERATE_KEY), e);
      }
      throw e;
    }
  }

  private static boolean createsTableWithoutKey(ParsedDdl parsed) {
    return !parsed.definitions().isEmpty()
        && parsed.definitions().stream().noneMatch(DdlReplay::declaresPrimaryKey);
  }

  /** After a column's type, KEY alone means PRIMARY KEY. */
  private static boolean declaresPrimaryKey(TokenSpan definition) {
    return definition
        .outermost()
        .anyMatch(
            i ->
                i > 0
                    && definition.at(i, "KEY")
                    && !definition.isAny(i - 1, "UNIQUE", "FOREIGN", "FULLTEXT", "SPATIAL"));
  }

  private static String keyPolicy(TableId table, String variable) {
    return """
    Table %s has no primary key on the source, and the target cannot hold it that way while \
    %s is ON. The statement was not applied. %s Either grant SESSION_VARIABLES_ADMIN to the \
    sink's account or run this on the target, then restart the task:
    SET PERSIST %s = OFF;\
    """
        .formatted(table, variable, Refusal.IF_MANAGED, variable);
  }

  /**
   * Gives the session the source session's settings. That includes character_set_client, so only
   * ASCII may be sent afterwards.
   */
  private static void imitateSource(SessionVariables variables, StatementText text)
      throws SQLException {
    SessionSettings settings = text.statement().settings();
    ServerContext server = text.origin();
    setTimeZone(variables, settings, server);
    Map<String, Object> values = new LinkedHashMap<>();
    // The source has checked the foreign keys, and the target may not have the parent table yet.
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
    values.put("default_storage_engine", server.defaultEngine());
    values.put("default_collation_for_utf8mb4", server.defaultCollationForUtf8mb4());
    values.put("collation_server", server.serverCollation());
    values.put("character_set_client", text.charset().name());
    if (text.printedByServer()) {
      values.put("collation_connection", server.defaultCollationForUtf8mb4());
      values.put("sql_mode", settings.sqlMode() & ~SessionSettings.NO_BACKSLASH_ESCAPES);
    } else {
      values.put("collation_connection", server.connectionCollation());
      values.put("sql_mode", settings.sqlMode());
    }
    variables.assign(values);
  }

  /** A zone whose offset varies is best known by its name, if the target has zone tables. */
  private static void setTimeZone(
      SessionVariables variables, SessionSettings settings, ServerContext server)
      throws SQLException {
    String zone = settings.timeZone();
    String offset = server.zoneOffset();
    if (zone != null && !server.zoneFixed() && !zone.equalsIgnoreCase("SYSTEM")) {
      try {
        variables.assign(Map.of("time_zone", zone));
        return;
      } catch (SQLException e) {
        if (e.getErrorCode() != MysqlErrorNumbers.ER_UNKNOWN_TIME_ZONE) {
          throw e;
        }
      }
    }
    variables.assign(Map.of("time_zone", Objects.requireNonNullElse(offset, "+00:00")));
  }

  /**
   * The driver would encode a string again. A binary variable reaches the parser as it is, and
   * PREPARE takes one statement only. Where character_set_connection is utf16 or utf32, PREPARE
   * would put zero bytes in front of a statement whose length is not a multiple of its characters',
   * so spaces fill it up.
   */
  private static void execute(Connection session, byte[] statement) throws SQLException {
    String hex = HexFormat.of().formatHex(statement) + "20".repeat(-statement.length & 3);
    Queries.execute(session, "SET @lockstep_ddl = x'" + hex + "'");
    Queries.execute(session, "PREPARE lockstep_ddl FROM @lockstep_ddl");
    Queries.execute(session, "EXECUTE lockstep_ddl");
  }
}
