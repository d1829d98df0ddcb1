package dev.lockstep.source;

import dev.lockstep.common.catalog.Catalog;
import dev.lockstep.common.config.Preflight;
import dev.lockstep.common.config.Settings;
import dev.lockstep.common.kafka.KafkaAccess;
import dev.lockstep.common.mysql.Problem;
import dev.lockstep.common.table.NameCase;
import dev.lockstep.common.table.Names;
import dev.lockstep.common.table.TableFilter;
import dev.lockstep.common.table.TableId;
import dev.lockstep.source.config.SourceConfig;
import dev.lockstep.source.server.SourceChecks;
import dev.lockstep.source.topic.StreamTopics;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.common.config.Config;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What must hold before the source reads anything. */
final class SourcePreflight {
  private static final Logger LOG = LoggerFactory.getLogger(SourcePreflight.class);
  private static final String IN_FLIGHT = "producer.override.max.in.flight.requests.per.connection";
  private static final String IDEMPOTENCE = "producer.override.enable.idempotence";
  private static final String SCHEMA_ID = "value.converter.value.schema.id.serializer";

  private SourcePreflight() {}

  /** Takes the survey, and checks Kafka too. */
  static List<Problem> all(SourceConfig config, SourceSurvey survey) {
    List<Problem> problems = new ArrayList<>(survey.look(config, connection -> List.of()));
    problems.addAll(survey.missingDatabases());
    List<Problem> unmatched = survey.idlePatterns();
    problems.addAll(
        Preflight.checkKafka(
            KafkaAccess.clientConfig(config),
            kafka -> {
              StreamTopics topics = config.topics(kafka);
              // Once a stream has run, what a pattern matched may have been dropped. Only the task
              // knows which patterns are new.
              return Stream.concat(
                      topics.validate().stream(),
                      unmatched.isEmpty()
                              || (config.predecessor().isEmpty() && topics.isUnwritten())
                          ? unmatched.stream()
                          : Stream.empty())
                  .toList();
            }));
    return problems;
  }

  /**
   * Connect's validation has no warnings, so its answer recommends the tables as values of {@code
   * table.exclude.list}.
   */
  static void warnOf(Map<TableId, Problem> obstacles, Config result) {
    if (obstacles.isEmpty()) {
      return;
    }
    LOG.warn(
        "These tables cannot be replicated as they are, and will be set aside:\n{}",
        obstacles.values().stream().map(Problem::message).collect(Collectors.joining("\n")));
    List<Object> patterns =
        obstacles.keySet().stream().<Object>map(TableFilter::patternOf).toList();
    result.configValues().stream()
        .filter(value -> value.name().equals(Settings.TABLE_EXCLUDE))
        .forEach(value -> value.recommendedValues(patterns));
  }

  static List<Problem> settings(SourceConfig config) {
    List<Problem> problems = new ArrayList<>();
    if (config.scope().databases().isEmpty()) {
      problems.add(new Problem(SourceConfig.DATABASES, "Name at least one database."));
    }
    if (Settings.connectSetting(config, "errors.tolerance").equals("all")) {
      problems.add(
          new Problem(
              "errors.tolerance",
              "With 'all', Connect acknowledges records that it failed to send. Set it to"
                  + " 'none'."));
    }
    if (!Settings.connectSetting(config, "transforms").isEmpty()) {
      problems.add(
          new Problem(
              "transforms",
              "A transform can drop or change records. Remove it; other consumers can transform on"
                  + " their side."));
    }
    if (Settings.connectSetting(config, "producer.override.acks").equals("0")) {
      problems.add(
          new Problem(
              "producer.override.acks",
              "With 0, a record counts as sent before Kafka has it. Set it to 'all'."));
    }
    // A worker's producer has one request in flight and no idempotence, except in exactly-once
    // mode.
    boolean idempotent =
        Settings.connectSetting(config, IDEMPOTENCE).equals("true")
            || Settings.connectSetting(config, "exactly.once.support").equals("required");
    if (!idempotent && !Settings.connectSetting(config, IN_FLIGHT).matches("|1")) {
      problems.add(
          new Problem(
              IN_FLIGHT,
              "With more than one request in flight, a retry can reorder records. Set it to 1, or set %s=true."
                  .formatted(IDEMPOTENCE)));
    }
    if (!Settings.connectSetting(config, SCHEMA_ID).matches("(?i)|.*\\.PrefixSchemaIdSerializer")) {
      problems.add(
          new Problem(
              SCHEMA_ID,
              "The publisher and the lockstep command read a schema's id only from the start of a"
                  + " record's value, not from a header. Remove this setting."));
    }
    return problems;
  }

  static List<Problem> server(Connection connection, TableFilter scope) throws SQLException {
    List<Problem> problems = new ArrayList<>(SourceChecks.run(connection, scope));
    problems.addAll(spelling(new Catalog(connection), scope));
    return problems;
  }

  static List<Problem> warnings(Catalog catalog, TableFilter scope, String topic)
      throws SQLException {
    List<Problem> warnings = new ArrayList<>();
    List<TableId> encrypted =
        catalog.encryptedTables(catalog.databases(scope.databases())).stream()
            .filter(scope::matches)
            .toList();
    if (!encrypted.isEmpty()) {
      warnings.add(
          new Problem(
              Settings.TABLE_EXCLUDE,
              "Tables that are encrypted on the source (%d, such as %s) have their rows in the topic %s, which Kafka does not encrypt. Encrypt the brokers' disks and limit who may read the topic, or add the tables to table.exclude.list."
                  .formatted(encrypted.size(), encrypted.get(0), topic)));
    }
    return warnings;
  }

  /**
   * Configured names that a case-insensitive server accepts in SQL, but that match no binlog event
   * because the binlog has them in lower case.
   */
  private static List<Problem> spelling(Catalog catalog, TableFilter scope) throws SQLException {
    NameCase names = catalog.nameCase();
    if (names == NameCase.KEPT) {
      return List.of();
    }
    String fix =
        "The source ignores letter case in names, and logs them in lower case. Write '%s' so too.";
    List<Problem> problems = new ArrayList<>();
    scope.databases().entries().stream()
        .filter(database -> !names.fold(database).equals(database))
        .forEach(
            database -> problems.add(new Problem(SourceConfig.DATABASES, fix.formatted(database))));
    List<TableId> tables = catalog.tables(catalog.databases(scope.databases()));
    Map.of(Settings.TABLE_INCLUDE, scope.include(), Settings.TABLE_EXCLUDE, scope.exclude())
        .forEach(
            (key, patterns) ->
                patterns.stream()
                    .filter(pattern -> TableFilter.missesByCase(pattern, tables))
                    .forEach(pattern -> problems.add(new Problem(key, fix.formatted(pattern)))));
    return problems;
  }

  /** The databases that the server lacks, which on a fresh start are taken for typing errors. */
  static List<Problem> databases(Connection connection, TableFilter scope) throws SQLException {
    List<Problem> problems = new ArrayList<>();
    List<String> existing = new Catalog(connection).databases();
    for (String database : scope.databases().names()) {
      if (!existing.contains(database)) {
        problems.add(
            new Problem(
                SourceConfig.DATABASES,
                "The server has no database %s. Check its spelling and letter case, or run:"
                    .formatted(Names.quote(database)),
                "CREATE DATABASE %s;".formatted(Names.quote(database))));
      }
    }
    return problems;
  }

  /**
   * The patterns that match no table, which before the first stream are taken for typing errors.
   */
  static List<Problem> tablePatterns(Connection connection, TableFilter scope) throws SQLException {
    List<Problem> problems = new ArrayList<>();
    Catalog catalog = new Catalog(connection);
    List<String> databases = catalog.databases(scope.databases());
    // Wildcards that match nothing yet have no table to try a pattern on.
    if (databases.isEmpty()) {
      return problems;
    }
    for (String pattern : scope.unmatched(catalog.tables(databases))) {
      problems.add(
          new Problem(
              Settings.TABLE_INCLUDE,
              "The pattern '%s' matches no table. It must match the whole of db.table, such as shop\\.orders."
                  .formatted(pattern)));
    }
    return problems;
  }
}
