package dev.lockstep.source.server;

import static java.util.Objects.requireNonNull;

import dev.lockstep.common.ddl.LoggedStatement;
import dev.lockstep.common.ddl.ServerContext;
import dev.lockstep.common.ddl.SessionSettings;
import dev.lockstep.common.mysql.Queries;
import dev.lockstep.common.value.Collation;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.SQLException;
import java.util.function.IntFunction;

/**
 * Source server settings that affect a statement's meaning and are missing from its binlog event.
 */
public final class SourceSettings {
  private static final int UTF8MB4_0900_AI_CI = 255;

  private final int serverVersion;
  private final int lowerCaseTableNames;
  private final String defaultEngine;
  private final IntFunction<String> collationNames;
  private final Zones zones;

  private SourceSettings(
      int serverVersion,
      int lowerCaseTableNames,
      String defaultEngine,
      IntFunction<String> collationNames,
      Zones zones) {
    this.serverVersion = serverVersion;
    this.lowerCaseTableNames = lowerCaseTableNames;
    this.defaultEngine = defaultEngine;
    this.collationNames = collationNames;
    this.zones = zones;
  }

  /** Needs no privilege. */
  public static SourceSettings read(Connection source) throws SQLException {
    return new SourceSettings(
        version(source.getMetaData()),
        Integer.parseInt(requireNonNull(Queries.string(source, "SELECT @@lower_case_table_names"))),
        requireNonNull(Queries.string(source, "SELECT @@global.default_storage_engine")),
        new SourceServer(source).collationNames(),
        Zones.read(source));
  }

  /** The server's collations by id. The function needs no connection. */
  public IntFunction<String> collationNames() {
    return collationNames;
  }

  public LoggedStatement resolve(LoggedStatement logged) {
    return logged.resolved(contextOf(logged.settings()));
  }

  private static int version(DatabaseMetaData server) throws SQLException {
    String[] parts = server.getDatabaseProductVersion().split("\\D+");
    return Integer.parseInt(parts[0]) * 10_000
        + Integer.parseInt(parts[1]) * 100
        + Integer.parseInt(parts[2]);
  }

  private ServerContext contextOf(SessionSettings session) {
    Zones.Offset offset = zones.offset(session.timeZone(), session.timestampSeconds());
    return new ServerContext(
        serverVersion,
        lowerCaseTableNames,
        defaultEngine,
        collation(session.clientCollation()).charset(),
        collation(session.connectionCollation()).toString(),
        collation(session.serverCollation()).toString(),
        collation(session.defaultCollationForUtf8mb4()).toString(),
        offset.text(),
        offset.fixed());
  }

  private Collation collation(int id) {
    return Collation.named(collationNames.apply(id == 0 ? UTF8MB4_0900_AI_CI : id));
  }
}
