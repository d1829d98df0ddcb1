package dev.lockstep.admin.connect;

import dev.lockstep.admin.Environment;
import dev.lockstep.admin.Failure;
import dev.lockstep.common.config.Settings;
import dev.lockstep.common.kafka.KafkaAccess;
import dev.lockstep.common.mysql.Endpoint;
import dev.lockstep.common.mysql.Failures;
import dev.lockstep.common.shape.Shape;
import dev.lockstep.common.state.SinkIdentity;
import dev.lockstep.common.stream.TopicExtent;
import dev.lockstep.common.table.ColumnFilter;
import java.io.IOException;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.apache.kafka.common.config.AbstractConfig;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigException;
import org.jspecify.annotations.Nullable;

/** A Lockstep connector's config. A secret is looked up only when it is needed, and only once. */
public final class Connector {
  private static final String STOP_BEFORE = "stop.before.";

  private final String name;
  private final Role role;
  private final Map<String, String> config;
  private final Overrides overrides;
  private final boolean prompts;
  private final Map<String, Optional<String>> resolved = new HashMap<>();

  Connector(
      String name, Role role, Map<String, String> config, Overrides overrides, boolean prompts) {
    this.name = name;
    this.role = role;
    this.config = config;
    this.overrides = overrides;
    this.prompts = prompts;
  }

  /** A copy that never prompts for a secret, for queries that a command can do without. */
  public Connector withoutPrompts() {
    return new Connector(name, role, config, overrides, false);
  }

  /**
   * A copy that this machine reaches as it does the connectors from which this one was made, since
   * the operator's {@code --set} and variables name those.
   */
  public Connector reachedAs(Connector account, Connector server) {
    Connector copy = new Connector(name, role, config, overrides, prompts);
    Map<String, String> settings = account.settings("kafka.");
    settings.putAll(server.settings(Connector::namesServer));
    settings.forEach((key, value) -> copy.resolved.put(key, Optional.of(value)));
    Stream.of(Endpoint.USER, Endpoint.PASSWORD)
        .forEach(key -> copy.resolved.put(key, account.value(key)));
    return copy;
  }

  public String name() {
    return name;
  }

  public Role role() {
    return role;
  }

  public String topic() {
    return setting(role.topicKey, "").replace(",", "").strip();
  }

  public String setting(String key, String otherwise) {
    return value(key).map(String::strip).orElse(otherwise);
  }

  /** The settings whose keys have this prefix. The prefix is not stripped. */
  public Map<String, String> settings(String prefix) {
    return settings(key -> key.startsWith(prefix));
  }

  public Map<String, String> settings(Predicate<String> keys) {
    Map<String, String> found = new HashMap<>();
    Stream.concat(config.keySet().stream(), overrides.keys(this))
        .filter(keys)
        .forEach(key -> value(key).ifPresent(value -> found.put(key, value)));
    return found;
  }

  private Optional<String> value(String key) {
    return resolved.computeIfAbsent(key, k -> overrides.resolve(this, k, config.get(k), prompts));
  }

  public Endpoint endpoint() {
    Map<String, String> settings = settings("database.");
    // A file may leave the password out, for the environment to supply.
    value(Endpoint.PASSWORD).ifPresent(password -> settings.put(Endpoint.PASSWORD, password));
    return endpoint(settings);
  }

  private Endpoint endpoint(Map<String, String> settings) {
    return Endpoint.of(parse(Endpoint.define(new ConfigDef()), settings));
  }

  /** This connector's server, with the admin account that changes objects and settings there. */
  public Endpoint adminEndpoint() {
    Environment environment = overrides.environment();
    String side = role == Role.SOURCE ? "source" : "target";
    String variable = Overrides.variable(side, "admin.user");
    String secret = Overrides.variable(side, "admin.password");
    String user =
        environment
            .variable(variable)
            .or(() -> environment.ask("Admin account on the " + side))
            .orElseThrow(
                () ->
                    Failure.invalid(
                        "This command needs an admin account on the %s. Set %s and %s.",
                        side, variable, secret));
    Map<String, String> settings =
        settings(key -> key.startsWith("database.") && !key.equals(Endpoint.PASSWORD));
    settings.put(Endpoint.USER, user);
    settings.put(
        Endpoint.PASSWORD,
        environment
            .variable(secret)
            .or(() -> environment.askSecret("Password of " + user + " on the " + side))
            .orElse(""));
    return endpoint(settings);
  }

  /** The other connector's server, with this connector's account. */
  public Endpoint endpointOn(Connector other) {
    Map<String, String> settings = other.settings(Connector::namesServer);
    Stream.of(Endpoint.USER, Endpoint.PASSWORD)
        .forEach(key -> value(key).ifPresent(value -> settings.put(key, value)));
    return endpoint(settings);
  }

  /** Whether the key's value must not be shown. */
  public static boolean isSecret(String key) {
    return Overrides.SECRET.matcher(key).matches();
  }

  /** The environment variable that gives a connector's key another value on this machine. */
  public static String variable(String name, String key) {
    return Overrides.variable(name, key);
  }

  /** Whether the key says where a MySQL server is, or how to trust it. */
  public static boolean namesServer(String key) {
    return key.equals(Endpoint.HOSTNAME)
        || key.equals(Endpoint.PORT)
        || key.startsWith("database.ssl.");
  }

  /** Whether both configs, as the worker has them, give the same host and port. */
  public boolean namesServerOf(Connector other) {
    return storedAddress().equalsIgnoreCase(other.storedAddress());
  }

  private String storedAddress() {
    return config.getOrDefault(Endpoint.HOSTNAME, "").strip()
        + ":"
        + config.getOrDefault(Endpoint.PORT, "3306").strip();
  }

  /**
   * The config as the worker has it, with its placeholders and without this machine's overrides.
   */
  public Map<String, String> storedConfig() {
    return Map.copyOf(config);
  }

  /** The entries of a list setting. */
  public List<String> list(String key) {
    return Settings.entries(List.of(setting(key, "").split(",", -1)));
  }

  /** The columns and rows that this connector's config takes. Only a sink filters rows. */
  public Shape shape() {
    return Shape.parse(
        new ColumnFilter(list(Settings.COLUMN_EXCLUDE), list(Settings.COLUMN_INCLUDE)),
        role == Role.SINK ? setting(Settings.ROW_FILTER, "") : "");
  }

  /** Whether this sink has a {@code stop.before.*} setting. */
  public boolean hasStopPoint() {
    return !stopPoint().isEmpty();
  }

  /** This sink's {@code stop.before.*} settings, by the key's last word. */
  public Map<String, String> stopPoint() {
    return stopPointOf(settings(STOP_BEFORE));
  }

  /** The same for any sink's config. */
  public static Map<String, String> stopPointOf(Map<String, String> config) {
    Map<String, String> point = new TreeMap<>();
    config.forEach(
        (key, value) -> {
          if (key.startsWith(STOP_BEFORE)) {
            point.put(key.substring(STOP_BEFORE.length()), value.strip());
          }
        });
    point.values().removeIf(value -> value.isEmpty() || value.equals("-1"));
    return point;
  }

  public Duration delay() {
    return Duration.ofMillis(Long.parseLong(setting(Settings.APPLY_DELAY, "0")));
  }

  public SinkIdentity identity() {
    return new SinkIdentity(
        setting(SinkIdentity.DATABASE_KEY, SinkIdentity.DEFAULT_DATABASE), name);
  }

  public Map<String, Object> kafka() {
    return KafkaAccess.clientConfig(parse(KafkaAccess.define(new ConfigDef()), settings("kafka.")));
  }

  /** Asks Kafka what this connector's topic holds. Returns null if there is no such topic. */
  public @Nullable TopicExtent topicExtent() throws IOException, InterruptedException {
    try (KafkaAccess kafka = new KafkaAccess(kafka())) {
      return kafka.extent(topic());
    }
  }

  private AbstractConfig parse(ConfigDef keys, Map<String, String> settings) {
    try {
      return new AbstractConfig(keys, settings, false);
    } catch (ConfigException e) {
      throw Failure.invalid("The config of %s is wrong: %s", this, e.getMessage());
    }
  }

  /** The error for a failed read of this connector's MySQL server, with the likely fix. */
  public Failure unreadable(SQLException e) {
    String fix =
        Failures.isTransient(e)
            ? "If it has another address from here, use --set '%1$s/database.hostname=HOST' and --set '%1$s/database.port=PORT'."
                .formatted(name)
            : "To give another password, set %s."
                .formatted(Overrides.variable(name, Endpoint.PASSWORD));
    return Failure.error(
        "Cannot read the MySQL server of %s at %s: %s. %s",
        this,
        endpoint().address(),
        Failures.describe(e),
        fix
            + (role == Role.SOURCE && Failures.isTransient(e)
                ? " If that server is lost, lockstep promote makes a target the primary."
                : ""));
  }

  @Override
  public String toString() {
    return role + " '" + name + "'";
  }
}
