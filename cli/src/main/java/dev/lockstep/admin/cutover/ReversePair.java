package dev.lockstep.admin.cutover;

import dev.lockstep.admin.Failure;
import dev.lockstep.admin.Failure.Kind;
import dev.lockstep.admin.Poller;
import dev.lockstep.admin.check.Check;
import dev.lockstep.admin.connect.ConnectApi;
import dev.lockstep.admin.connect.Connector;
import dev.lockstep.admin.connect.Health;
import dev.lockstep.admin.objects.AdminSession;
import dev.lockstep.admin.objects.Migration;
import dev.lockstep.common.catalog.Catalog;
import dev.lockstep.common.config.Settings;
import dev.lockstep.common.kafka.KafkaAccess;
import dev.lockstep.common.mysql.Failures;
import dev.lockstep.common.mysql.Grants;
import dev.lockstep.common.state.SinkIdentity;
import dev.lockstep.common.state.StateDatabases;
import dev.lockstep.common.table.DatabaseList;
import dev.lockstep.common.table.RenameRules;
import dev.lockstep.common.table.TableFilter;
import dev.lockstep.common.table.TableId;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The source and the sink of the way back: the forward pair's configs, with the servers swapped.
 */
record ReversePair(Migration migration, ReverseNames names) {
  private static final String DATABASES = "database.include.list";
  private static final Pattern SUFFIX = Pattern.compile("[-.]reverse(-\\d+)?$");
  private static final Set<String> FORWARD_ONLY =
      Set.of(Settings.FORCE, Settings.TABLE_INCLUDE, Settings.TABLE_EXCLUDE, "ddl.approved");

  /**
   * The topic is new each time, since an offset that Connect has stored for it would win over
   * {@code start.position}.
   */
  static ReverseNames name(Move move, ConnectApi api) throws InterruptedException, SQLException {
    Migration migration = move.migration();
    Set<String> taken = new HashSet<>(api.health().keySet());
    for (SinkIdentity stored : new StateDatabases(move.old().connection()).identities()) {
      taken.add(stored.connector());
    }
    String first = SUFFIX.matcher(migration.sink().name()).replaceFirst("") + "-reverse";
    String sink = first;
    for (int number = 2; taken.contains(sink) || taken.contains(sink + "-source"); number++) {
      sink = first + "-" + number;
    }
    return new ReverseNames(
        sink,
        SUFFIX.matcher(migration.sink().topic()).replaceFirst("")
            + ".reverse-"
            + System.currentTimeMillis(),
        Stream.concat(
                leftOut(move).stream().map(TableFilter::patternOf),
                otherDatabases(move).stream().map(TableFilter::patternOfAllIn))
            .toList());
  }

  /**
   * The tables of either side that the forward sink does not replicate, by the new side's names.
   */
  private static Set<TableId> leftOut(Move move) throws SQLException {
    Migration migration = move.migration();
    Set<TableId> leftOut = new TreeSet<>();
    new Catalog(move.old().connection())
        .tables(migration.databases())
        .forEach(table -> leftOut.add(migration.rename().apply(table)));
    leftOut.addAll(new Catalog(move.next().connection()).tables(migration.targetDatabases()));
    migration.tables().forEach(table -> leftOut.remove(table.target()));
    return leftOut;
  }

  /**
   * The way back has the wildcards too, so that the old side gets the application's new databases.
   */
  private static DatabaseList databases(Migration migration) {
    List<String> wildcards =
        DatabaseList.of(migration.source().list(DATABASES)).wildcards().stream()
            .filter(entry -> !migration.captured().contains(entry))
            .map(migration.rename().target()::fold)
            .toList();
    return new DatabaseList(migration.targetDatabases(), wildcards, List.of());
  }

  /**
   * The databases of either side that those wildcards match, but that the cut-over does not move.
   */
  private static Set<String> otherDatabases(Move move) throws SQLException {
    Set<String> others = new TreeSet<>();
    DatabaseList list = databases(move.migration());
    for (AdminSession server : List.of(move.old(), move.next())) {
      new Catalog(server.connection())
          .databases().stream()
              .map(move.migration().rename().target()::fold)
              .filter(list::isWildcardMatch)
              .forEach(others::add);
    }
    return others;
  }

  /** Has the worker validate both configs, and tries the sink's account on the old side. */
  void check(Check check, ConnectApi api, CutoverOptions options) throws InterruptedException {
    String old = migration.sourceAdmin().address();
    for (String error : api.validate(sourceConfig(""))) {
      check.refuse(
          "For the way back, a source must read %s as the forward source's account: %s",
          migration.targetAdmin().address(), error);
    }
    for (String error : api.validate(sinkConfig())) {
      check.refuse(
          "For the way back, a sink must write to %s as the forward sink's account: %s",
          old, error);
    }
    try (Connection asSink = migration.sink().endpointOn(migration.source()).connect()) {
      Grants grants = Grants.of(asSink);
      if (!options.fencesByCommand()
          && !grants.has("CONNECTION_ADMIN", null)
          && !grants.has("SUPER", null)) {
        check.refuse(
            "For the way back, the sink must write while the old side is read-only. Run this on %s:"
                + " GRANT CONNECTION_ADMIN ON *.* TO %s;",
            old, grants.account());
      }
    } catch (SQLException e) {
      check.refuse(
          "For the way back, the sink's account must log in to %s: %s. Create it there with its"
              + " grants and CONNECTION_ADMIN.",
          old, Failures.describe(e));
    }
  }

  private Map<String, String> sourceConfig(String position) {
    Map<String, String> config = swapped(migration.source(), migration.sink());
    config.put("name", names.source());
    config.put("topic", names.topic());
    config.put(DATABASES, String.join(",", databases(migration).entries()));
    config.put(Settings.TABLE_EXCLUDE, String.join(",", names.leftOut()));
    config.put("first.copy", "on_request");
    config.put("start.position", position);
    return config;
  }

  private Map<String, String> sinkConfig() {
    Map<String, String> config = swapped(migration.sink(), migration.source());
    String rename =
        migration.databases().stream()
            .filter(database -> !migration.rename().apply(database).equals(database))
            .map(database -> RenameRules.entry(migration.rename().apply(database), database))
            .collect(Collectors.joining(","));
    config.put("name", names.sink());
    config.put("topics", names.topic());
    config.put("database.rename", rename);
    config.put("existing.tables", "adopt");
    return config;
  }

  private static Map<String, String> swapped(Connector connector, Connector other) {
    Map<String, String> config = new TreeMap<>(connector.storedConfig());
    config.keySet().removeIf(key -> Connector.namesServer(key) || FORWARD_ONLY.contains(key));
    Map<String, String> server = new TreeMap<>(other.storedConfig());
    server.keySet().removeIf(key -> !Connector.namesServer(key));
    config.putAll(server);
    return config;
  }

  /** Returns once the sink has adopted the old side's tables. */
  void start(ConnectApi api, String position, AdminSession old, Poller poller)
      throws InterruptedException, IOException, SQLException {
    api.configure(names.source(), sourceConfig(position));
    // A sink that came first would have the broker create the topic, with the broker's settings.
    try (KafkaAccess kafka = new KafkaAccess(migration.source().kafka())) {
      while (kafka.describe(names.topic()) == null) {
        pause(api, poller);
      }
    }
    api.configure(names.sink(), sinkConfig());
    StateDatabases state = new StateDatabases(old.connection());
    while (state.owners().stream()
        .noneMatch(owner -> owner.sink().connector().equals(names.sink()))) {
      pause(api, poller);
    }
  }

  private void pause(ConnectApi api, Poller poller) throws InterruptedException {
    Map<String, Health> health = api.health();
    for (String name : List.of(names.source(), names.sink())) {
      Health state = health.get(name);
      if (state != null && state.failure() != null) {
        throw new Failure(
            Kind.NOT_RUNNING,
            "Connector '%s' of the way back has failed: %s",
            name,
            state.failure());
      }
    }
    poller.pause("Starting " + names.sink());
  }
}
