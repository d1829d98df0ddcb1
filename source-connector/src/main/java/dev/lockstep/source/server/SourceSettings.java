package dev.lockstep.source.server;

import dev.lockstep.common.ddl.LoggedStatement;
import dev.lockstep.common.ddl.ServerContext;
import dev.lockstep.common.ddl.SessionSettings;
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

  /** Reads them from the source, which needs no privilege. */
  public SourceSettings(Connection source) throws SQLException {
    SourceServer server = new SourceServer(source);
    serverVersion = version(source.getMetaData());
    lowerCaseTableNames = Integer.parseInt(server.select("@@lower_case_table_names"));
    defaultEngine = server.select("@@global.default_storage_engine");
    collationNames = server.collationNames();
    zones = Zones.read(source);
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
