package dev.lockstep.cli.sync;

import dev.lockstep.admin.Failure;
import dev.lockstep.admin.connect.Connector;
import dev.lockstep.admin.connect.Overrides;
import dev.lockstep.admin.connect.Role;
import dev.lockstep.admin.connect.Selection;
import dev.lockstep.admin.sync.Server;
import dev.lockstep.admin.sync.SyncOptions;
import dev.lockstep.cli.io.Terminal;
import dev.lockstep.common.mysql.Endpoint;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.common.config.ConfigTransformer;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options of {@code sync} that say what the connectors are to do. */
final class SyncArguments {
  @Option(
      names = "--from",
      paramLabel = "URL",
      required = true,
      description =
          "The source, as mysql://USER@HOST[:PORT]/DB1,DB2. Without a database it takes all, and"
              + " later ones.")
  String from = "";

  @Option(
      names = "--to",
      paramLabel = "URL",
      required = true,
      description =
          "A target, as mysql://USER@HOST[:PORT]. Add /NAME to rename the one database. Repeat it"
              + " for each.")
  List<String> to = new ArrayList<>();

  @Option(
      names = "--adopt",
      description = "Take over tables that have rows. Rows that differ are saved, and replaced.")
  boolean adopt;

  @Option(
      names = "--set",
      paramLabel = "[WHO/]KEY=VALUE",
      description = "Set any connector key. WHO is source, sink, or a name such as target-2.")
  Map<String, String> settings = new LinkedHashMap<>();

  @Option(
      names = "--secrets",
      paramLabel = "FILE",
      description =
          "A file of [WHO/]KEY=VALUE lines, for passwords. They may also be in"
              + " $LOCKSTEP_SOURCE_DATABASE_PASSWORD and $LOCKSTEP_SINK_DATABASE_PASSWORD, or"
              + " typed.")
  @Nullable Path secrets;

  @Option(
      names = "--reset",
      paramLabel = "NAME",
      description =
          "Have source, or a target such as target-1, skip to the present and mend its tables. It"
              + " acts once, even if it stays in the command. Give it when an error asks for it.")
  List<String> reset = new ArrayList<>();

  /** Asks for a password that is given nowhere, once all that was typed is known to be sound. */
  SyncOptions resolve(Terminal terminal) {
    // A placeholder is for the worker to fill in, and is no secret.
    Map<String, String> plain = new HashMap<>(settings);
    plain.values().removeIf(ConfigTransformer.DEFAULT_PATTERN.asMatchPredicate());
    Overrides given =
        new Overrides(
            new Selection(null, List.of(), List.of(), null, plain, secrets, false, null), terminal);
    ServerUrl source = new ServerUrl("--from", from);
    List<ServerUrl> targets = new ArrayList<>();
    for (String url : to) {
      String option = to.size() == 1 ? "--to" : "--to number " + (targets.size() + 1);
      targets.add(new ServerUrl(option, url).asTargetOf(source));
    }

    Server sourceServer = server(source, "source", Role.SOURCE, given, terminal);
    List<Server> targetServers = new ArrayList<>();
    for (ServerUrl url : targets) {
      String name = "target-" + (targetServers.size() + 1);
      announceRename(url, given.lookUp(name, Role.SINK, ServerUrl.RENAME), source, terminal);
      targetServers.add(server(url, name, Role.SINK, given, terminal));
    }
    Map<String, String> rest = given.entries();
    rest.keySet().removeIf(key -> key.endsWith(Endpoint.PASSWORD));
    rest.putAll(settings);
    return new SyncOptions(sourceServer, source.databases(), targetServers, rest, adopt, reset);
  }

  /** A mistyped database is a rename too, so the operator must see it. */
  private static void announceRename(
      ServerUrl target, Optional<String> setting, ServerUrl source, Terminal terminal) {
    if (!target.settings().containsKey(ServerUrl.RENAME)) {
      return;
    } else if (setting.isPresent()) {
      throw Failure.invalid(
          "The URL of %s renames a database, and so does %s. Keep one of them.",
          target, ServerUrl.RENAME);
    }
    terminal.note(
        "The URL of %s renames the database %s to %s."
            .formatted(target, source.databases().get(0), target.databases().get(0)));
  }

  private static Server server(
      ServerUrl url, String name, Role role, Overrides given, Terminal terminal) {
    Map<String, String> settings = new HashMap<>(url.settings());
    String user =
        Optional.ofNullable(settings.get(Endpoint.USER))
            .or(() -> given.lookUp(name, role, Endpoint.USER))
            .orElseThrow(
                () ->
                    Failure.invalid("The URL of %s names no user, as in mysql://USER@HOST.", url));
    settings.put(Endpoint.USER, user);

    if (settings.containsKey(Endpoint.PASSWORD)) {
      terminal.note(
          "Warning: the URL of %s holds a password, which other users of this machine can see. Put it in %s or in a file for --secrets."
              .formatted(url, Connector.variable(role.toString(), Endpoint.PASSWORD)));
    } else {
      String question = "Password of %s on %s".formatted(user, new Server(settings).address());
      settings.put(
          Endpoint.PASSWORD,
          given
              .lookUp(name, role, Endpoint.PASSWORD)
              .or(() -> terminal.askSecret(question))
              .orElse(""));
    }
    return new Server(settings);
  }
}
