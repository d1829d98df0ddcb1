package dev.lockstep.common.ddl;

import dev.lockstep.common.Refusal;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.Map;

/** What the source server knows about its statements and does not write into their events. */
public final class SourceSettings {
  private static final int UTF8MB4_0900_AI_CI = 255;

  private record Collation(String name, String charset) {}

  private final int serverVersion;
  private final int lowerCaseTableNames;
  private final String defaultEngine;
  private final Map<Integer, Collation> collations;
  private final Zones zones;

  private SourceSettings(
      int serverVersion,
      int lowerCaseTableNames,
      String defaultEngine,
      Map<Integer, Collation> collations,
      Zones zones) {
    this.serverVersion = serverVersion;
    this.lowerCaseTableNames = lowerCaseTableNames;
    this.defaultEngine = defaultEngine;
    this.collations = collations;
    this.zones = zones;
  }

  /** Needs no privilege. */
  public static SourceSettings read(Connection source) throws SQLException {
    Map<Integer, Collation> collations = new HashMap<>();
    try (var query = source.createStatement()) {
      try (ResultSet rows =
          query.executeQuery(
              "SELECT id, collation_name, character_set_name FROM information_schema.collations")) {
        while (rows.next()) {
          collations.put(rows.getInt(1), new Collation(rows.getString(2), rows.getString(3)));
        }
      }
      try (ResultSet row =
          query.executeQuery("SELECT @@lower_case_table_names, @@global.default_storage_engine")) {
        row.next();
        return new SourceSettings(
            version(source.getMetaData()),
            row.getInt(1),
            row.getString(2),
            collations,
            Zones.read(source));
      }
    }
  }

  private static int version(DatabaseMetaData server) throws SQLException {
    String[] parts = server.getDatabaseProductVersion().split("\\D+");
    return Integer.parseInt(parts[0]) * 10_000
        + Integer.parseInt(parts[1]) * 100
        + Integer.parseInt(parts[2]);
  }

  ServerContext contextOf(SessionSettings session) {
    Zones.Offset offset = zones.offset(session.timeZone(), session.timestampSeconds());
    return new ServerContext(
        serverVersion,
        lowerCaseTableNames,
        defaultEngine,
        collation(session.clientCollation()).charset(),
        collation(session.connectionCollation()).name(),
        collation(session.serverCollation()).name(),
        collation(session.defaultCollationForUtf8mb4()).name(),
        offset.text(),
        offset.fixed());
  }

  private Collation collation(int id) {
    Collation collation = collations.get(id == 0 ? UTF8MB4_0900_AI_CI : id);
    if (collation == null) {
      throw new Refusal(
          "A statement in the binlog ran under collation number "
              + id
              + ", which the source server does not have. Install that collation on the source, or"
              + " reset the source's offsets to copy again.");
    }
    return collation;
  }
}
