package dev.lockstep.testbed.ddl;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.lockstep.common.ddl.LoggedStatement;
import dev.lockstep.common.ddl.Statement;
import dev.lockstep.common.ddl.Statement.TableDdl;
import dev.lockstep.common.ddl.Statements;
import dev.lockstep.common.mysql.Endpoint;
import dev.lockstep.common.mysql.Queries;
import dev.lockstep.common.table.NameCase;
import dev.lockstep.common.table.Names;
import dev.lockstep.common.table.RenameRules;
import dev.lockstep.common.table.TableId;
import dev.lockstep.sink.mysql.ddl.DdlReplay;
import dev.lockstep.source.binlog.event.QueryEvent;
import dev.lockstep.source.server.SourceSettings;
import dev.lockstep.testbed.Shared;
import dev.lockstep.testbed.server.MySqlServer;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.config.AbstractConfig;
import org.apache.kafka.common.config.ConfigDef;

/** A database whose logged DDL is replayed under another name, by an account with few rights. */
final class ReplayPair {
  private static final String COLLATION = "utf8mb4_unicode_ci";
  private static final int HEADER = 19;
  private static final int CHECKSUM = 4;
  private static final int QUERY = 2;
  private static final int EXECUTE_LOAD_QUERY = 18;
  private static final ObjectMapper JSON = new ObjectMapper();

  final MySqlServer source = Shared.source();
  final String database = source.freshDatabase();
  final String copy;
  private final MySqlServer target;
  private final RenameRules rename;
  private final Endpoint sink;
  private final SourceSettings settings;

  ReplayPair() throws SQLException {
    this(Shared.target(), "_copy");
  }

  ReplayPair(MySqlServer target, String suffix) throws SQLException {
    this.target = target;
    copy = database + suffix;
    rename =
        new RenameRules(
            Map.of(database, copy, database + "_b", copy + "_b"), Map.of(), NameCase.KEPT);
    source.execute("ALTER DATABASE " + database + " COLLATE " + COLLATION);
    target.execute(
        "CREATE DATABASE " + Names.quote(copy) + " CHARSET koi8r",
        "CREATE USER " + database,
        "GRANT CREATE, ALTER, DROP, INDEX, REFERENCES, SELECT, INSERT, UPDATE, DELETE ON `%s%%`.* TO %s"
            .formatted(database, database));
    Map<String, Object> config =
        Map.of(
            Endpoint.HOSTNAME, "127.0.0.1", Endpoint.PORT, target.port(), Endpoint.USER, database);
    sink = Endpoint.of(new AbstractConfig(Endpoint.define(new ConfigDef()), config, false));
    try (Connection connection = source.connect()) {
      settings = new SourceSettings(connection);
    }
  }

  /** Runs a script on the source, where DB stands for the database, and returns what it logged. */
  List<LoggedStatement> log(String script) throws IOException {
    return log(script.replace("DB", database).replace("Inno" + database, "InnoDB").getBytes(UTF_8));
  }

  List<LoggedStatement> log(byte[] script) throws IOException {
    List<String> files = source.column("SHOW BINARY LOGS");
    Path binlog = source.dataDirectory().resolve(files.get(files.size() - 1));
    long start = Files.size(binlog);
    Path file = Files.write(Files.createTempFile("ddl", ".sql"), script);
    try {
      source.script(database, file);
    } finally {
      Files.delete(file);
    }
    byte[] events = new byte[Math.toIntExact(Files.size(binlog) - start)];
    try (RandomAccessFile in = new RandomAccessFile(binlog.toFile(), "r")) {
      in.seek(start);
      in.readFully(events);
    }
    ByteBuffer header = ByteBuffer.wrap(events).order(ByteOrder.LITTLE_ENDIAN);
    List<LoggedStatement> logged = new ArrayList<>();
    for (int at = 0; at < events.length; at += header.getInt(at + 9)) {
      int type = events[at + 4];
      if (type == QUERY || type == EXECUTE_LOAD_QUERY) {
        int end = at + header.getInt(at + 9) - CHECKSUM;
        LoggedStatement statement =
            settings.resolve(
                new QueryEvent(events, at + HEADER, end, header.getInt(at), type == QUERY ? 13 : 26)
                    .statement());
        logged.add(JSON.readValue(JSON.writeValueAsBytes(statement), LoggedStatement.class));
      }
    }
    return logged;
  }

  /** Replays what a script logs, and returns the last table DDL of it. */
  TableDdl replay(List<LoggedStatement> logged) throws SQLException {
    TableDdl last = null;
    for (LoggedStatement statement : logged) {
      Statement meaning = Statements.classify(statement);
      if (meaning instanceof TableDdl ddl) {
        apply(statement, ddl);
        last = ddl;
      } else {
        assertThat(meaning)
            .as(new String(statement.text(), UTF_8))
            .isInstanceOf(Statement.Irrelevant.class);
      }
    }
    assertThat(last).isNotNull();
    return last;
  }

  private void apply(LoggedStatement statement, TableDdl ddl) throws SQLException {
    switch (ddl.kind()) {
      case DROP -> {
        for (TableId table : ddl.tables()) {
          target.execute(
              "SET foreign_key_checks = 0", "DROP TABLE IF EXISTS " + rename.apply(table));
        }
      }
      case RENAME -> {
        for (TableDdl.Rename step : ddl.renames()) {
          target.execute(
              "RENAME TABLE " + rename.apply(step.from()) + " TO " + rename.apply(step.to()));
        }
      }
      default -> {
        try (Connection session = sink.connect()) {
          DdlReplay replay = new DdlReplay(session);
          List<String> before = settingsOf(session);
          replay.run(statement, ddl, rename, COLLATION);
          if (!session.isClosed()) {
            assertThat(settingsOf(session)).as("the next statement's session").isEqualTo(before);
          }
        } catch (SQLException e) {
          throw new SQLException(new String(statement.text(), UTF_8), e);
        }
      }
    }
  }

  /** The session's variables, its default database, and whether its clock runs. */
  private static List<String> settingsOf(Connection session) throws SQLException {
    return Queries.list(
        session,
        """
        SELECT CONCAT(VARIABLE_NAME, '=', VARIABLE_VALUE) FROM performance_schema.session_variables
        WHERE VARIABLE_NAME NOT IN ('timestamp', 'statement_id', 'warning_count', 'gtid_executed')
        UNION SELECT CONCAT_WS(' ', DATABASE(), @@timestamp > ?) ORDER BY 1
        """,
        row -> row.getString(1),
        System.currentTimeMillis() / 1000.0 - 0.001);
  }

  /** Each line is a session of its own. INSERTs run on both sides; the rest must be replayable. */
  void follow(String lines) throws IOException, SQLException {
    for (String line : lines.lines().toList()) {
      if (line.startsWith("INSERT")) {
        String session = "SET sql_mode = '', time_zone = '+00:00', foreign_key_checks = 0";
        source.execute(session, "USE " + database, line);
        target.execute(session, "USE " + Names.quote(copy), line);
      } else {
        assertThat(replay(log(line)).replayable()).as(line).isTrue();
        assertEqual(line, true);
      }
    }
  }

  void assertEqual(String after, boolean rows) throws SQLException {
    assertThat(contents(target, copy, rows).lines())
        .as(after)
        .containsExactlyElementsOf(contents(source, database, rows).lines().toList());
  }

  private static String contents(MySqlServer server, String database, boolean rows)
      throws SQLException {
    StringBuilder out = new StringBuilder();
    try (Connection connection = server.connect();
        var query = connection.createStatement()) {
      query.setEscapeProcessing(false);
      query.execute("SET sql_mode = '', time_zone = '+00:00', character_set_results = binary");
      for (TableId table : tables(server, database)) {
        try (ResultSet definition = query.executeQuery("SHOW CREATE TABLE " + table)) {
          definition.next();
          out.append(portable(new String(definition.getBytes(2), UTF_8), database)).append('\n');
        }
        if (rows) {
          rows(query.executeQuery("SELECT * FROM " + table)).forEach(out::append);
        }
      }
    }
    return out.toString();
  }

  private static List<TableId> tables(MySqlServer server, String database) {
    return server
        .query(
            "SELECT table_schema d, table_name t FROM information_schema.tables"
                + " WHERE table_schema IN (?, ?) AND table_type = 'BASE TABLE' ORDER BY 1, 2",
            database,
            database + "_b")
        .stream()
        .map(row -> new TableId(row.get("d"), row.get("t")))
        .toList();
  }

  private static String portable(String definition, String database) {
    return definition
        .replace(database, "DB")
        .replaceAll(" AUTO_INCREMENT=\\d+| /\\*!50100 TABLESPACE `\\w+` \\*/", "")
        .replaceAll(" TABLESPACE = `\\w+`", "")
        // Whether these are printed depends on how a column was made, not on what it is.
        .replaceAll(" CHARACTER SET \\w+(?= COLLATE)", "")
        .replaceAll("CHARACTER SET (cp1251|utf8mb3)", "COLLATE $1_general_ci")
        .replace("CHARACTER SET latin1", "COLLATE latin1_swedish_ci");
  }

  private static List<String> rows(ResultSet result) throws SQLException {
    List<String> rows = new ArrayList<>();
    while (result.next()) {
      StringBuilder row = new StringBuilder();
      for (int i = 1; i <= result.getMetaData().getColumnCount(); i++) {
        byte[] value = result.getBytes(i);
        row.append(value == null ? "NULL" : HexFormat.of().formatHex(value)).append(' ');
      }
      rows.add(row + "\n");
    }
    rows.sort(null);
    return rows;
  }
}
