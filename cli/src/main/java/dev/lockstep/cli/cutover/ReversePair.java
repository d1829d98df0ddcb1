package dev.lockstep.cli.cutover;

import dev.lockstep.admin.Failure;
import dev.lockstep.admin.Failure.Kind;
import dev.lockstep.admin.connect.ConnectApi;
import dev.lockstep.admin.connect.Connector;
import dev.lockstep.admin.connect.Health;
import dev.lockstep.cli.await.WaitOptions;
import dev.lockstep.cli.io.Terminal;
import dev.lockstep.cli.objects.Migration;
import dev.lockstep.common.config.Settings;
import dev.lockstep.common.kafka.KafkaAccess;
import dev.lockstep.common.state.StateDatabases;
import dev.lockstep.common.table.DatabaseRename;
import dev.lockstep.common.table.TableFilter;
import dev.lockstep.common.table.TableId;
import java.io.IOException;
import java.sql.SQLException;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * The source and the sink of the way back: the forward pair's configs, with the servers swapped.
 */
record ReversePair(Migration migration, ReversePair.Naming naming) {
  private static final Pattern SUFFIX = Pattern.compile("[-.]reverse(-\\d+)?$");

  /**
   * The components' names are part of the journal's format.
   *
   * @param leftOut patterns of the tables that the forward sink did not replicate, by the new
   *     side's names
   */
  record Naming(String sink, String topic, List<String> leftOut) {
    String source() {
      return sink + "-source";
    }
  }

  /**
   * The topic is new each time, since an offset that Connect has stored for it would win over
   * {@code start.position}.
   */
  static Naming name(Migration migration, ConnectApi api, Server old, Collection<TableId> leftOut)
      throws InterruptedException, SQLException {
    Set<String> taken = new HashSet<>(api.health().keySet());
    taken.addAll(
        StateDatabases.list(
            old.connection(),
            database -> "SELECT connector FROM " + database + ".checkpoint",
            database -> row -> row.getString(1)));
    String first = SUFFIX.matcher(migration.sink().name()).replaceFirst("") + "-reverse";
    String sink = first;
    for (int number = 2; taken.contains(sink) || taken.contains(sink + "-source"); number++) {
      sink = first + "-" + number;
    }
    return new Naming(
        sink,
        SUFFIX.matcher(migration.sink().topic()).replaceFirst("")
            + ".reverse-"
            + System.currentTimeMillis(),
        leftOut.stream().map(TableFilter::patternOf).toList());
  }

  Map<String, String> sourceConfig(String position) {
    Map<String, String> config = swapped(migration.source(), migration.sink());
    config.putAll(
        Map.of(
            "name",
            naming.source(),
            "topic",
            naming.topic(),
            "database.include.list",
            String.join(",", migration.targetDatabases()),
            Settings.TABLE_EXCLUDE,
            String.join(",", naming.leftOut()),
            "first.copy",
            "on_request",
            "start.position",
            position));
    return config;
  }

  Map<String, String> sinkConfig() {
    Map<String, String> config = swapped(migration.sink(), migration.source());
    String rename =
        migration.databases().stream()
            .filter(database -> !migration.rename().apply(database).equals(database))
            .map(database -> DatabaseRename.entry(migration.rename().apply(database), database))
            .collect(Collectors.joining(","));
    config.putAll(
        Map.of(
            "name",
            naming.sink(),
            "topics",
            naming.topic(),
            "database.rename",
            rename,
            "existing.tables",
            "adopt"));
    return config;
  }

  private static Map<String, String> swapped(Connector connector, Connector other) {
    Map<String, String> config = new TreeMap<>(connector.storedConfig());
    config
        .keySet()
        .removeIf(
            key ->
                Connector.namesServer(key)
                    || List.of(
                            Settings.FORCE,
                            Settings.TABLE_INCLUDE,
                            Settings.TABLE_EXCLUDE,
                            "ddl.approved")
                        .contains(key));
    other
        .storedConfig()
        .forEach(
            (key, value) -> {
              if (Connector.namesServer(key)) {
                config.put(key, value);
              }
            });
    return config;
  }

  /** Returns once the sink has adopted the old side's tables. */
  void start(ConnectApi api, String position, Server old, WaitOptions waiting, Terminal terminal)
      throws InterruptedException, IOException, SQLException {
    api.configure(naming.source(), sourceConfig(position));
    // A sink that came first would have the broker create the topic, with the broker's settings.
    try (KafkaAccess kafka = new KafkaAccess(migration.source().kafka())) {
      while (kafka.describe(naming.topic()) == null) {
        pause(api, waiting, terminal);
      }
    }
    api.configure(naming.sink(), sinkConfig());
    while (!StateDatabases.list(
            old.connection(),
            database ->
                "SELECT DISTINCT connector FROM " + database + ".table_status WHERE replicated",
            database -> row -> row.getString(1))
        .contains(naming.sink())) {
      pause(api, waiting, terminal);
    }
    terminal.endProgress();
  }

  private void pause(ConnectApi api, WaitOptions waiting, Terminal terminal)
      throws InterruptedException {
    Map<String, Health> health = api.health();
    for (String name : List.of(naming.source(), naming.sink())) {
      Health state = health.get(name);
      if (state != null && state.failure() != null) {
        throw new Failure(
            Kind.NOT_RUNNING,
            "Connector '%s' of the way back has failed: %s",
            name,
            state.failure());
      }
    }
    waiting.pause(terminal, "Starting " + naming.sink());
  }
}
