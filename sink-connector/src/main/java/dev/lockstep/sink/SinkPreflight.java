package dev.lockstep.sink;

import dev.lockstep.common.kafka.KafkaAccess;
import dev.lockstep.common.mysql.Endpoint;
import dev.lockstep.common.mysql.Grants;
import dev.lockstep.common.mysql.Problem;
import dev.lockstep.common.mysql.Queries;
import dev.lockstep.common.mysql.ServerChecks;
import dev.lockstep.common.table.Names;
import dev.lockstep.common.task.Preflight;
import dev.lockstep.common.task.Settings;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.stream.Stream;
import org.apache.kafka.connect.sink.SinkTask;

/** What must hold before the sink writes anything. */
public final class SinkPreflight {
  private static final List<String> STATE_PRIVILEGES =
      List.of("SELECT", "INSERT", "UPDATE", "DELETE", "CREATE", "ALTER", "DROP");

  /** Without TRIGGER, MySQL hides the triggers that the sink must refuse. */
  private static final List<String> TABLE_PRIVILEGES =
      Stream.concat(STATE_PRIVILEGES.stream(), Stream.of("INDEX", "REFERENCES", "TRIGGER"))
          .toList();

  private SinkPreflight() {}

  static List<Problem> all(SinkConfig config) {
    List<Problem> problems = new ArrayList<>(settings(config));
    if (config.topics().size() == 1) {
      problems.addAll(
          Preflight.checkTopic(
              KafkaAccess.clientConfig(config), config.topic(), SinkTask.TOPICS_CONFIG));
    }
    problems.addAll(
        ServerChecks.check(Endpoint.of(config), connection -> server(connection, config)));
    return problems;
  }

  static List<Problem> settings(SinkConfig config) {
    List<Problem> problems = new ArrayList<>();
    if (config.topics().size() != 1) {
      problems.add(
          new Problem(
              SinkTask.TOPICS_CONFIG,
              "Name exactly one topic: the source's. Each stream needs a sink of its own."));
    }
    if (!Settings.connectSetting(config, "transforms").isEmpty()) {
      problems.add(new Problem("transforms", "A transform can drop or change records. Remove it."));
    }
    return problems;
  }

  public static List<Problem> server(Connection connection, SinkConfig config) throws SQLException {
    List<Problem> problems = new ArrayList<>(ServerChecks.version(connection));
    if (!problems.isEmpty()) {
      return problems;
    }
    if (!"0".equals(Queries.string(connection, "SELECT @@super_read_only OR @@innodb_read_only"))
        || ("1".equals(Queries.string(connection, "SELECT @@read_only"))
            && !writesAnyway(Grants.of(connection)))) {
      problems.add(
          new Problem(
              Endpoint.HOSTNAME,
              "The target is read-only. Point the sink at a writable server, or run: SET PERSIST"
                  + " read_only = OFF;"));
    }
    problems.addAll(grants(connection, List.of(config.stateTables().database()), STATE_PRIVILEGES));
    problems.addAll(grants(connection, config.selection().rename().names().values()));
    return problems;
  }

  /** What the account lacks to own tables in these databases. */
  public static List<Problem> grants(Connection connection, Collection<String> databases)
      throws SQLException {
    return grants(connection, databases, TABLE_PRIVILEGES);
  }

  private static List<Problem> grants(
      Connection connection, Collection<String> databases, List<String> privileges)
      throws SQLException {
    Grants grants = Grants.of(connection);
    List<Problem> problems = new ArrayList<>();
    for (String database : databases) {
      List<String> missing = privileges.stream().filter(p -> !grants.has(p, database)).toList();
      if (!missing.isEmpty()) {
        problems.add(
            new Problem(
                Endpoint.USER,
                "The account lacks privileges. Run this on the target: GRANT %s ON %s.* TO %s;"
                    .formatted(
                        String.join(", ", missing), Names.quote(database), grants.account())));
      }
    }
    return problems;
  }

  private static boolean writesAnyway(Grants grants) {
    return grants.has("CONNECTION_ADMIN", null) || grants.has("SUPER", null);
  }
}
