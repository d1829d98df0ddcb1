package dev.lockstep.admin.sync;

import dev.lockstep.admin.connect.Connector;
import dev.lockstep.admin.sync.Survey.Held;
import dev.lockstep.common.config.Settings;
import dev.lockstep.common.mysql.Endpoint;
import dev.lockstep.common.sequence.Checkpoint;
import dev.lockstep.common.state.SinkIdentity;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Rewrites the typed options into those that describe the set-up after a move: the primary is the
 * source, the old primary is a target, and each connector is given the settings that the move gave
 * it. Only then can they be planned as any others.
 */
final class MovedOptions {
  /** The keys that say where a connector begins, and which only a move gets right. */
  private static final Pattern OF_THE_MOVE =
      Pattern.compile("(predecessor|rejoin)\\..+|existing\\.tables|topics");

  private final Configs typed;
  private final SyncOptions options;
  private final Survey survey;
  private final Deployment deployment;
  private final Roles roles;

  private final Map<String, String> settings;
  private final List<String> notes = new ArrayList<>();

  /** Each connector's config, or as much of it as the targets remember. */
  private final Map<String, Map<String, String>> before = new TreeMap<>();

  MovedOptions(Configs typed, Survey survey, Deployment deployment, Roles roles) {
    this.typed = typed;
    this.options = typed.options();
    this.survey = survey;
    this.deployment = deployment;
    this.roles = roles;
    this.settings = new HashMap<>(options.settings());
    survey.servers().forEach(this::remember);
    deployment.sinks().forEach(name -> before.put(name, deployment.config(name)));
    if (deployment.has(roles.sourceName())) {
      before.put(roles.sourceName(), deployment.config(roles.sourceName()));
    }
  }

  /** Only a sink that follows the primary knows the names that hold there. */
  private void remember(Server server) {
    String primary = survey.uuid(roles.primary());
    for (Held sink : survey.sinksOn(server)) {
      Checkpoint checkpoint = sink.checkpoint();
      if (checkpoint != null
          && !sink.stored().released()
          && sink.stored().serverUuid().equals(primary)) {
        Map<String, String> ofSource = new TreeMap<>(Restrictions.ofSource(checkpoint));
        ofSource.put(Configs.DATABASES, String.join(",", Restrictions.databases(checkpoint)));
        before.put(roles.sourceName(), ofSource);
        Map<String, String> ofSink = new TreeMap<>(Restrictions.ofSink(checkpoint));
        ofSink.put(SinkIdentity.DATABASE_KEY, sink.stored().identity().stateDatabase());
        before.put(sink.name(), ofSink);
      }
    }
  }

  Configs configs() {
    settings.put("topic", roles.topic());
    List<String> reset = new ArrayList<>(options.reset());
    if (roles.turned()) {
      settings.keySet().removeIf(entry -> isGone(Configs.whoOf(entry)) || locatesSource(entry));
      reset.removeIf(each -> isGone(Resets.nameIn(each)));
      notes.add(
          "%s has become the primary, so it is read and not written. To change what is replicated, name it in --from, and %s in --to."
              .formatted(roles.primary(), options.source()));
    }
    Server source = roles.turned() ? recast(roles.primary(), options.source()) : options.source();
    List<Server> targets = options.targets().stream().map(this::asTarget).toList();
    Configs asked =
        typed.with(
            options.with(source, options.databases(), targets, new HashMap<>(settings), reset));
    before.forEach((name, config) -> inherit(asked, name, config));
    Stream.concat(deployment.sources().stream(), deployment.sinks().stream())
        .forEach(this::fillPassword);

    List<String> stored =
        Configs.list(before.getOrDefault(roles.sourceName(), Map.of()), Configs.DATABASES);
    boolean keeps = !stored.isEmpty() && (roles.turned() || survey.isDown(roles.primary()));
    return typed.with(
        options.with(source, keeps ? stored : options.databases(), targets, settings, reset));
  }

  List<String> notes() {
    return notes;
  }

  /** Whether the name was that of a sink which a move has since released. */
  private boolean isGone(String name) {
    Roles.Move move = roles.lastMove();
    return ConnectorNames.isSink(name)
        && !before.containsKey(name)
        && ((move != null && move.sinkName().equals(name))
            || before.keySet().stream().anyMatch(other -> other.startsWith(name + "-")));
  }

  private static boolean locatesSource(String entry) {
    return ConnectorNames.isSource(Configs.whoOf(entry))
        && Connector.namesServer(Configs.keyOf(entry));
  }

  /** The old primary takes the place of the new one. */
  private Server asTarget(Server named) {
    Server server = named.equals(roles.primary()) ? options.source() : named;
    boolean wasPrimary =
        !server.equals(named)
            || deployment.sinks().stream()
                .filter(ConnectorNames::isWayBack)
                .anyMatch(sink -> deployment.isAt(sink, server));
    return roles.turned() && wasPrimary ? recast(server, named) : server;
  }

  /** A move takes each connector's account along to its new server. */
  private Server recast(Server server, Server otherwise) {
    List<String> connectors =
        server.equals(roles.primary()) ? List.of(roles.sourceName()) : deployment.sinks();
    String user =
        connectors.stream()
            .map(deployment::config)
            .filter(config -> typed.isAt(config, server))
            .map(config -> config.getOrDefault(Endpoint.USER, ""))
            .findFirst()
            .orElse(otherwise.user());
    return server.withAccountOf(accountOf(user, server, otherwise).orElse(otherwise));
  }

  /** The named server whose URL has this user. Of several, one of these comes first. */
  private Optional<Server> accountOf(String user, Server... preferred) {
    return Stream.concat(Stream.of(preferred), survey.servers().stream())
        .filter(each -> each.user().equals(user))
        .findFirst();
  }

  /** A connector that does not run still lends its config to a rerun of the move. */
  private void fillPassword(String name) {
    Map<String, String> config = deployment.config(name);
    survey.servers().stream()
        .filter(server -> typed.isAt(config, server))
        .findFirst()
        .flatMap(server -> accountOf(config.getOrDefault(Endpoint.USER, ""), server))
        .ifPresent(account -> keepPassword(config, account));
  }

  private void inherit(Configs asked, String name, Map<String, String> config) {
    boolean source = name.equals(roles.sourceName());
    Server server =
        source
            ? asked.options().source()
            : asked.options().targets().stream()
                .filter(each -> typed.isAt(config, each))
                .findFirst()
                .orElse(null);
    Server any = server == null ? asked.options().source() : server;
    Map<String, String> wanted = asked.stored(name, any);
    Set<String> keys = new TreeSet<>(wanted.keySet());
    keys.addAll(config.keySet());
    keys.removeIf(key -> typed.isOwn(key) || (server == null && Connector.namesServer(key)));
    keys.removeIf(kept(asked, name).negate());
    List<String> overruled = new ArrayList<>();
    for (String key : keys) {
      String value = config.getOrDefault(key, "");
      if (!Objects.equals(config.get(key), wanted.get(key))) {
        settings.put(name + "/" + key, value);
      }
      if (!value.equals(wanted.getOrDefault(key, ""))
          && asked.mentions(name, any, key)
          && !OF_THE_MOVE.matcher(key).matches()) {
        overruled.add(key);
      }
    }
    if (!overruled.isEmpty()) {
      notes.add(
          "%s keeps its %s as the move has left that, and not as this command says."
              .formatted(name, String.join(", ", overruled)));
    }
    if (server != null
        && keepPassword(config, server)
        && !asked.mentions(name, Server.NONE, Endpoint.PASSWORD)) {
      settings.put(name + "/" + Endpoint.PASSWORD, config.get(Endpoint.PASSWORD));
    }
  }

  /** Which keys the connector keeps as they are, whatever the options say. */
  private Predicate<String> kept(Configs asked, String name) {
    boolean source = name.equals(roles.sourceName());
    boolean exists = deployment.has(name);
    boolean oldPrimary =
        roles.turned()
            && !source
            && (ConnectorNames.isWayBack(name) || deployment.isAt(name, options.source()));
    if (exists
        && survey.servers().stream()
            .anyMatch(each -> survey.isDown(each) && typed.isAt(deployment.config(name), each))) {
      // The worker takes no new config while the connector's server is down.
      return key -> true;
    } else if (oldPrimary) {
      // What the options say of all targets was not meant for this server.
      return key ->
          !options.settings().containsKey(name + "/" + key)
              && (exists || Restrictions.isOne(key) || key.equals(SinkIdentity.DATABASE_KEY));
    }
    boolean otherNames =
        roles.turned() || (exists && !source && !deployment.reads(name, roles.topic()));
    return key ->
        (OF_THE_MOVE.matcher(key).matches() && deployment.config(name).containsKey(key))
            || key.equals(Configs.START_POSITION)
            || (otherNames && Restrictions.TABLES.contains(key))
            || (otherNames && Restrictions.SHAPE.contains(key) && renames())
            || (source && exists && roles.turned() && Connector.namesServer(key))
            || (source && key.equals(Settings.TABLE_EXCLUDE) && extendsExclusions(asked));
  }

  /** A move adds the tables that it leaves behind to the end of the source's list. */
  private boolean extendsExclusions(Configs asked) {
    String name = roles.sourceName();
    Server source = asked.options().source();
    String key = Settings.TABLE_EXCLUDE;
    List<String> stored = Configs.list(before.getOrDefault(name, Map.of()), key);
    List<String> given = Configs.list(asked.stored(name, source), key);
    return !asked.mentions(name, source, key)
        || (!given.isEmpty() && Collections.indexOfSubList(stored, given) == 0);
  }

  /** Whether a database may have another name on the primary than in the options. */
  private boolean renames() {
    return Stream.concat(before.values().stream(), options.targets().stream().map(Server::settings))
        .flatMap(config -> config.entrySet().stream())
        .anyMatch(entry -> entry.getKey().endsWith(".rename") && !entry.getValue().isBlank());
  }

  /** A move copies the password's placeholder, so that no longer names the connector's server. */
  private boolean keepPassword(Map<String, String> config, Server server) {
    return server.user().equals(config.get(Endpoint.USER))
        && typed.keepsPassword(config.getOrDefault(Endpoint.PASSWORD, ""), server);
  }
}
