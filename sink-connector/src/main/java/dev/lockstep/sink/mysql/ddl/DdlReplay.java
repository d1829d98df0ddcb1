package dev.lockstep.sink.mysql.ddl;

import com.mysql.cj.exceptions.MysqlErrorNumbers;
import dev.lockstep.common.Refusal;
import dev.lockstep.common.catalog.Catalog;
import dev.lockstep.common.ddl.DdlParser;
import dev.lockstep.common.ddl.LoggedStatement;
import dev.lockstep.common.ddl.ParsedDdl;
import dev.lockstep.common.ddl.Statement.TableDdl;
import dev.lockstep.common.ddl.Statement.TableDdl.Kind;
import dev.lockstep.common.ddl.StatementText;
import dev.lockstep.common.ddl.Statements;
import dev.lockstep.common.sql.TokenSpan;
import dev.lockstep.common.table.DatabaseRename;
import dev.lockstep.common.table.TableId;
import java.sql.Connection;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/** Runs a source's CREATE, ALTER or TRUNCATE on a target, to the same effect. */
public final class DdlReplay {
  private static final int NOT_SUPPORTED = 1235;
  private static final int TABLE_WITHOUT_PRIMARY_KEY = 3750;
  private static final String GENERATE_KEY = "sql_generate_invisible_primary_key";
  private static final String REQUIRE_KEY = "sql_require_primary_key";

  private DdlReplay() {}

  /**
   * Runs one statement, after creating the database of a new table if it is missing.
   *
   * @param session has no default database, and is of no use afterwards
   * @param ddl what {@link Statements#classify} made of the statement
   * @param databaseCollation the default of the table's database on the source; if null, the target
   *     database's applies
   */
  public static void run(
      Connection session,
      LoggedStatement statement,
      TableDdl ddl,
      DatabaseRename rename,
      @Nullable String databaseCollation)
      throws SQLException {
    if (ddl.kind() == Kind.DROP
        || ddl.kind() == Kind.RENAME
        || !ddl.equals(Statements.classify(statement))) {
      throw new IllegalArgumentException("Not the CREATE, ALTER or TRUNCATE of " + ddl.tables());
    }
    StatementText text = new StatementText(statement);
    ParsedDdl parsed = DdlParser.parse(text);
    ReplayText replay = new ReplayText(text, parsed, rename, databaseCollation);
    byte[] sql = replay.bytes();
    TableId table = rename.apply(ddl.tables().get(0));

    ReplaySession target = new ReplaySession(session);
    if (!target.turnOff(GENERATE_KEY) && createsTableWithoutKey(parsed)) {
      throw new Refusal(keyPolicy(table, GENERATE_KEY));
    }
    target.turnOff(REQUIRE_KEY);
    boolean strict = !target.turnOff("innodb_strict_mode");
    target.turnOff("restrict_fk_on_non_standard_key");
    if (ddl.kind() == Kind.CREATE) {
      new Catalog(session).createDatabaseIfMissing(table.database(), databaseCollation);
    }
    for (TableDdl.Rename moved : ddl.renames()) {
      new Catalog(session)
          .createDatabaseIfMissing(rename.apply(moved.to().database()), databaseCollation);
    }
    String database = replay.defaultDatabase();
    if (database != null) {
      session.setCatalog(database);
    }
    target.imitate(text);
    try {
      target.execute(sql);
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
    %s is ON. The statement was not applied. Either grant SESSION_VARIABLES_ADMIN to the \
    sink's account or run this on the target, then restart the task:
    SET PERSIST %s = OFF;\
    """
        .formatted(table, variable, variable);
  }
}
