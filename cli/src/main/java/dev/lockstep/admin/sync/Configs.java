package dev.lockstep.admin.sync;

import dev.lockstep.admin.Failure;
import dev.lockstep.admin.connect.Connector;
import dev.lockstep.admin.connect.Role;
import dev.lockstep.common.config.Predecessor;
import dev.lockstep.common.config.Settings;
import dev.lockstep.common.config.UnknownKeys;
import dev.lockstep.common.mysql.Endpoint;
import dev.lockstep.common.state.SinkIdentity;
import dev.lockstep.common.table.RenameRules;
import dev.lockstep.common.table.TableFilter;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.kafka.common.config.ConfigTransformer;

/**
 * The connectors' configs that the options ask for. A connector's own {@code --set} wins over its
 * role's, that over one without a WHO, and all of them over the URL and the defaults.
 */
final class Configs {
  static final String DATABASES = "database.include.list";
  static final String DATABASE_RENAME = "database.rename";
  static final String FIRST_COPY = "first.copy";
  static final String ON_REQUEST = "on_request";
  static final String START_POSITION = "start.position";
  static final String EXISTING_TABLES = "existing.tables";
  static final String ADOPT = "adopt";
  static final String REJOIN = "rejoin";

  private static final String DEFAULT_TOPIC = "lockstep.sync";

  /** ConfigsTest keeps these equal to the files in config/. */
  private static final Map<String, String> SOURCE_DEFAULTS =
      Map.of(
          "connector.class", "dev.lockstep.source.LockstepSourceConnector",
          "value.converter", "org.apache.kafka.connect.json.JsonConverter",
          "value.converter.schemas.enable", "false",
          "producer.override.linger.ms", "0");

  private static final Map<String, String> SINK_DEFAULTS =
      Map.of(
          "connector.class", "dev.lockstep.sink.LockstepSinkConnector",
          "value.converter", "org.apache.kafka.connect.json.JsonConverter",
          "value.converter.schemas.enable", "false");

  /** The table and column lists go to the source, so that what they withhold stays out of Kafka. */
  private static final Pattern FOR_SOURCE =
      Pattern.compile(
          "(table|column)\\.(in|ex)clude\\.list"
              + "|(producer\\.override|topic\\.creation|exactly\\.once|transaction|offsets)\\..+");

  private static final Pattern FOR_SINKS = Pattern.compile("(consumer\\.override|errors)\\..+");

  /** These would do harm if they reached a connector that was not meant. */
  private static final Set<String> NEED_WHO =
      Set.of(Settings.FORCE, Endpoint.HOSTNAME, Endpoint.PORT);

  private final SyncOptions options;
  private final Map<String, String> defaults;
  private final Secrets secrets;

  /** What a config stores in place of a secret, by the secret's name. */
  private final Map<String, String> stored = new HashMap<>();

  private Configs(SyncOptions options, Map<String, String> defaults, Secrets secrets) {
    this.options = options;
    this.defaults = defaults;
    this.secrets = secrets;
    Map<String, String> clear = new HashMap<>(options.settings());
    clear.entrySet().removeIf(e -> !Connector.isSecret(keyOf(e.getKey())) || isGiven(e.getValue()));
    Stream.concat(Stream.of(options.source()), options.targets().stream())
        .forEach(server -> clear.put(account(server), server.password()));
    clear.forEach((name, value) -> stored.put(name, secrets.store(name, value)));
  }

  /** Refuses options with a setting that cannot be meant. */
  static Configs typed(SyncOptions options, Map<String, String> defaults, Secrets secrets) {
    options.settings().keySet().forEach(Configs::check);
    return new Configs(options, defaults, secrets);
  }

  Configs with(SyncOptions others) {
    return new Configs(others, defaults, secrets);
  }

  private static void check(String entry) {
    String who = whoOf(entry);
    String key = keyOf(entry);
    if (!List.of("", "sink").contains(who)
        && !ConnectorNames.isSource(who)
        && !ConnectorNames.isSink(who)) {
      throw Failure.invalid(
          "In --set WHO/KEY=VALUE, WHO is source, sink, or a target's name such as target-1.");
    } else if (List.of("name", "connector.class", "topics").contains(key)) {
      throw Failure.invalid(
          "sync chooses %s itself. To name the stream's topic, use --set topic=NAME.", key);
    } else if (key.equals("topic") && !who.isEmpty()) {
      throw Failure.invalid("All connectors share one topic. Name it with --set topic=NAME.");
    } else if (key.equals(DATABASES)) {
      throw Failure.invalid("Name the databases in --from, as in mysql://user@host/shop,crm.");
    } else if (who.isEmpty() && NEED_WHO.contains(key)) {
      throw Failure.invalid(
          "Say whose %1$s this is, as in --set source/%1$s=… or --set target-1/%1$s=….", key);
    }
  }

  static String whoOf(String entry) {
    return entry.substring(0, Math.max(0, entry.indexOf('/')));
  }

  static String keyOf(String entry) {
    return entry.substring(entry.indexOf('/') + 1);
  }

  /** A password goes by its account, so it never reaches a server that it was not given for. */
  private static String account(Server server) {
    return server.user() + "@" + server.address();
  }

  /** Has a stored placeholder stand for the server's password. Returns false if it cannot. */
  boolean keepsPassword(String placeholder, Server server) {
    return secrets.keep(placeholder, server.password());
  }

  /** Whether the key has its value from the run or from a URL's account, and never from a move. */
  boolean isOwn(String key) {
    return defaults.containsKey(key)
        || List.of("name", "topic", DATABASES, Endpoint.USER, Endpoint.PASSWORD, Resets.KEY)
            .contains(key);
  }

  /** Whether a stored config names this server, by its URL or as the worker is told to reach it. */
  boolean isAt(Map<String, String> config, Server server) {
    int place = options.targets().indexOf(server) + 1;
    String name = place == 0 ? ConnectorNames.SOURCE : ConnectorNames.sink(place);
    boolean named = place > 0 || server.equals(options.source());
    return server.isIn(config)
        || (named && address(config).equalsIgnoreCase(address(stored(name, server))));
  }

  /** Whether the value is a placeholder that the operator has given, for the worker to fill in. */
  boolean isGiven(String value) {
    return ConfigTransformer.DEFAULT_PATTERN.matcher(value).matches()
        && (options.settings().containsValue(value) || defaults.containsValue(value));
  }

  SyncOptions options() {
    return options;
  }

  String topic() {
    return options.settings().getOrDefault("topic", DEFAULT_TOPIC).strip();
  }

  /** The connectors that {@code --set} names. */
  Set<String> named() {
    Set<String> names = new TreeSet<>();
    options.settings().keySet().forEach(entry -> names.add(whoOf(entry)));
    names.removeAll(Set.of("", "sink", ConnectorNames.SOURCE));
    return names;
  }

  /** Whether the options give the key for this connector, if only to remove it. */
  boolean mentions(String name, Server server, String key) {
    return server.settings().containsKey(key) || entries(name).containsKey(key);
  }

  /** The {@code [WHO/]KEY} that decides each key of the connector. */
  private Map<String, String> entries(String name) {
    Role role = roleOf(name);
    Map<String, String> entries = new HashMap<>();
    for (String who : List.of("", role.toString(), name)) {
      options.settings().keySet().stream()
          .filter(entry -> whoOf(entry).equals(who) && (!who.isEmpty() || isFor(role, entry)))
          .forEach(entry -> entries.put(keyOf(entry), entry));
    }
    return entries;
  }

  private static Role roleOf(String name) {
    return ConnectorNames.isSource(name) ? Role.SOURCE : Role.SINK;
  }

  private static boolean isFor(Role role, String key) {
    return role == Role.SOURCE
        ? !UnknownKeys.SINK_KEYS.contains(key) && !FOR_SINKS.matcher(key).matches()
        : !UnknownKeys.SOURCE_KEYS.contains(key) && !FOR_SOURCE.matcher(key).matches();
  }

  /** The config as the worker is to store it. */
  Map<String, String> stored(String name, Server server) {
    Map<String, String> config = new TreeMap<>(defaults);
    config.putAll(server.settings());
    config.put(Endpoint.PASSWORD, stored.get(account(server)));
    if (roleOf(name) == Role.SOURCE) {
      SOURCE_DEFAULTS.forEach(config::putIfAbsent);
      config.put("topic", topic());
      config.put(
          DATABASES, options.databases().isEmpty() ? "*" : String.join(",", options.databases()));
    } else {
      SINK_DEFAULTS.forEach(config::putIfAbsent);
      config.put("topics", topic());
      if (options.adopt()) {
        config.put(EXISTING_TABLES, ADOPT);
      }
    }
    config.put("name", name);
    given(name).forEach((key, entry) -> config.put(key, stored.getOrDefault(entry, value(entry))));
    config.entrySet().removeIf(e -> e.getValue().isBlank() && !mayBeEmpty(e.getKey()));
    return config;
  }

  private static boolean mayBeEmpty(String key) {
    return Connector.isSecret(key) || key.startsWith(Predecessor.PREFIX);
  }

  /** A password in clear is the {@link Server}'s, since a target's name may not be its place. */
  private Map<String, String> given(String name) {
    Map<String, String> entries = entries(name);
    entries.computeIfPresent(Endpoint.PASSWORD, (key, at) -> isGiven(value(at)) ? at : null);
    return entries;
  }

  private String value(String entry) {
    return options.settings().getOrDefault(entry, "");
  }

  /** The config for use on this machine: with its secrets in clear, and the URL's address. */
  Map<String, String> local(String name, Server server) {
    Map<String, String> config = stored(name, server);
    given(name).forEach((key, entry) -> config.computeIfPresent(key, (k, old) -> value(entry)));
    config.remove(Endpoint.PORT);
    Stream.of(Endpoint.HOSTNAME, Endpoint.PORT)
        .filter(server.settings()::containsKey)
        .forEach(key -> config.put(key, server.settings().get(key)));
    config.putIfAbsent(Endpoint.PORT, Integer.toString(server.endpoint().port()));
    config.put(Endpoint.PASSWORD, server.password());
    return config;
  }

  static List<String> list(Map<String, String> config, String key) {
    return Settings.entries(List.of(config.getOrDefault(key, "").split(",", -1)));
  }

  static boolean is(Map<String, String> config, String key, String value) {
    return config.getOrDefault(key, "").strip().equalsIgnoreCase(value);
  }

  static boolean adopts(Map<String, String> config) {
    return is(config, EXISTING_TABLES, ADOPT) || is(config, EXISTING_TABLES, REJOIN);
  }

  /** The table lists alone, for any database. */
  static TableFilter tables(Map<String, String> config) {
    return new TableFilter(
        List.of(), list(config, Settings.TABLE_INCLUDE), list(config, Settings.TABLE_EXCLUDE));
  }

  static RenameRules rename(Map<String, String> config) {
    return RenameRules.parse(list(config, DATABASE_RENAME), list(config, Settings.TABLE_RENAME));
  }

  static SinkIdentity identity(Map<String, String> config) {
    return new SinkIdentity(
        config.getOrDefault(SinkIdentity.DATABASE_KEY, SinkIdentity.DEFAULT_DATABASE).strip(),
        config.getOrDefault("name", ""));
  }

  static String address(Map<String, String> config) {
    return config.getOrDefault(Endpoint.HOSTNAME, "").strip()
        + ":"
        + config.getOrDefault(Endpoint.PORT, "3306").strip();
  }
}
