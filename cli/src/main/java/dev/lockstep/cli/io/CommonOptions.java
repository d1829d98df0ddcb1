package dev.lockstep.cli.io;

import dev.lockstep.admin.Failure;
import dev.lockstep.admin.connect.Cluster;
import dev.lockstep.admin.connect.Selection;
import dev.lockstep.admin.follow.Standby;
import dev.lockstep.common.config.Settings;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that every command has. */
public final class CommonOptions {
  @Option(
      names = "--sink",
      paramLabel = "NAME",
      split = ",",
      description = "Only this sink connector. By default, all.")
  List<String> sinks = new ArrayList<>();

  @Option(names = "--topic", paramLabel = "NAME", description = "Only this topic's connectors.")
  @Nullable String topic;

  @Option(
      names = "--dir",
      paramLabel = "DIR",
      description =
          "The directory of a running sync. By default ./lockstep-data, if one runs there.")
  @Nullable Path directory;

  @Option(
      names = "--connect",
      paramLabel = "URL",
      description = "Connect's REST API. By default $LOCKSTEP_CONNECT, else localhost:8083.")
  @Nullable String connect;

  @Option(
      names = "--config",
      paramLabel = "FILE",
      description = "A connector's JSON file, in place of the REST API. Repeat it for each.")
  List<Path> files = new ArrayList<>();

  @Option(
      names = "--set",
      paramLabel = "[WHO/]KEY=VALUE",
      description = "Use another value for a key. WHO is a connector's name, source or sink.")
  Map<String, String> settings = new LinkedHashMap<>();

  @Option(
      names = "--secrets",
      paramLabel = "FILE",
      description = "A file of [WHO/]KEY=VALUE lines, for passwords.")
  @Nullable Path secrets;

  @Option(
      names = "--fill-placeholders",
      description =
          "Fill placeholders in Connect's configs from this machine's files and variables.")
  boolean fillPlaceholders;

  @Option(names = "--json", description = "Print JSON, one object on each line.")
  boolean json;

  public Selection selection() {
    return new Selection(
        connect,
        files,
        Settings.entries(sinks),
        topic,
        settings,
        secrets,
        fillPlaceholders,
        directory);
  }

  /** The sink of a lost primary takes part only if it is named, since its target is away. */
  public Cluster cluster(Terminal terminal) throws InterruptedException {
    return Cluster.find(selection(), terminal)
        .only(each -> !sinks.isEmpty() || !Standby.awaitsRejoin(each.storedConfig()));
  }

  public boolean json() {
    return json;
  }

  /** For a command that acts on one sink, which is never left to a default. */
  public String oneSink() {
    List<String> names = Settings.entries(sinks);
    if (names.size() != 1) {
      throw Failure.invalid("Name one sink, with --sink NAME.");
    }
    return names.get(0);
  }
}
