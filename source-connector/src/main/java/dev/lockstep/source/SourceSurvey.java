package dev.lockstep.source;

import dev.lockstep.common.catalog.Catalog;
import dev.lockstep.common.config.Findings;
import dev.lockstep.common.config.Preflight;
import dev.lockstep.common.mysql.Endpoint;
import dev.lockstep.common.mysql.Grants;
import dev.lockstep.common.mysql.Problem;
import dev.lockstep.common.mysql.ServerChecks;
import dev.lockstep.common.shape.Selection;
import dev.lockstep.common.state.CapturedDatabases;
import dev.lockstep.common.table.DatabaseList;
import dev.lockstep.common.table.TableFilter;
import dev.lockstep.common.table.TableId;
import dev.lockstep.source.config.SourceConfig;
import dev.lockstep.source.server.EarlierWriters;
import dev.lockstep.source.server.ReadAccess;
import dev.lockstep.source.server.ReplicableTables;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** One look at a source's config and server, without Kafka, that finds all that is amiss. */
public final class SourceSurvey {
  private final List<Problem> problems = new ArrayList<>();
  private final List<Problem> warnings = new ArrayList<>();
  private final List<Problem> missingDatabases = new ArrayList<>();
  private final List<Problem> idlePatterns = new ArrayList<>();
  private final Map<TableId, Problem> obstacles = new TreeMap<>();
  private TableFilter scope = new TableFilter(List.of(), List.of(), List.of());
  private List<TableId> tables = List.of();

  SourceSurvey() {}

  /**
   * Checks a config that Connect has not seen.
   *
   * @param firstStart whether there is no stream yet. Once there is one, what the config names may
   *     have been dropped, and it is too late to wait for writers with other settings.
   */
  public static SourceSurvey of(Map<String, String> settings, boolean firstStart) {
    SourceSurvey survey = new SourceSurvey();
    survey.problems.addAll(
        Preflight.problems(
            SourceConfig.definition(),
            settings,
            () ->
                survey.look(
                    new SourceConfig(settings),
                    firstStart ? EarlierWriters::problems : connection -> List.of())));
    if (firstStart) {
      survey.problems.addAll(survey.missingDatabases);
      survey.problems.addAll(survey.idlePatterns);
    }
    survey.warnings.addAll(survey.obstacles.values());
    return survey;
  }

  public Findings findings() {
    return new Findings(List.copyOf(problems), List.copyOf(warnings));
  }

  /** What the source would capture. It names no database if the config is malformed. */
  public TableFilter scope() {
    return scope;
  }

  /** The tables that would be replicated, as far as the account can see them. */
  public List<TableId> tables() {
    return tables;
  }

  List<Problem> missingDatabases() {
    return missingDatabases;
  }

  /** The table and column patterns that are mistakes, unless their tables have been dropped. */
  List<Problem> idlePatterns() {
    return idlePatterns;
  }

  /** The tables that would be set aside, which are no reason to reject a config. */
  Map<TableId, Problem> obstacles() {
    return obstacles;
  }

  /**
   * Returns the problems that hold whether or not there is a stream, and notes the rest. {@code
   * more} runs once the server's own settings and grants are right.
   */
  List<Problem> look(SourceConfig config, ServerChecks.Checks more) {
    scope = config.scope();
    List<Problem> found = new ArrayList<>(SourcePreflight.settings(config));
    List<Problem> last =
        ServerChecks.check(
            Endpoint.of(config),
            connection -> {
              List<Problem> version = ServerChecks.version(connection);
              if (!version.isEmpty()) {
                return version;
              }
              scope = scope.in(CapturedDatabases.resolve(connection, scope.databases(), null));
              List<Problem> server = SourcePreflight.server(connection, scope);
              found.addAll(server);
              lookAtTables(connection, config);
              return server.isEmpty() ? more.run(connection) : List.of();
            });
    found.addAll(last);
    return found;
  }

  /** MySQL hides what the account may not read, so nothing is concluded from such a database. */
  private void lookAtTables(Connection connection, SourceConfig config) throws SQLException {
    Catalog catalog = new Catalog(connection);
    Grants grants = Grants.of(connection);
    Selection selection = ColumnChecks.selection(scope, null);
    TableFilter readable = scope;
    if (ReadAccess.problems(catalog, grants, scope).isEmpty()) {
      idlePatterns.addAll(SourcePreflight.tablePatterns(connection, scope));
      idlePatterns.addAll(new ColumnChecks(connection, scope).mistakes(selection));
    } else {
      readable =
          scope.in(
              DatabaseList.named(
                  catalog.databases(scope.databases()).stream()
                      .filter(database -> grants.has("SELECT", database))
                      .toList()));
    }
    missingDatabases.addAll(SourcePreflight.databases(connection, readable));
    obstacles.putAll(ReplicableTables.obstacles(connection, readable, selection));
    warnings.addAll(SourcePreflight.warnings(catalog, scope, config.topic()));
    tables =
        ReplicableTables.captured(catalog, scope).stream()
            .filter(table -> !obstacles.containsKey(table))
            .toList();
  }
}
