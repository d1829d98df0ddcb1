package dev.lockstep.admin.connect;

import dev.lockstep.admin.Environment;
import dev.lockstep.admin.Failure;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.common.config.ConfigTransformer;
import org.apache.kafka.common.config.provider.ConfigProvider;
import org.apache.kafka.common.config.provider.DirectoryConfigProvider;
import org.apache.kafka.common.config.provider.EnvVarConfigProvider;
import org.apache.kafka.common.config.provider.FileConfigProvider;
import org.jspecify.annotations.Nullable;

/**
 * Resolves a connector's settings on the machine that runs the command. In order of precedence:
 * {@code --set}, the secrets file, the environment, the config with its placeholders filled in, a
 * prompt.
 *
 * <p>Whoever can write a config to Connect chooses both its placeholders and the host that gets
 * their values. The placeholders of such a config are therefore filled in from this machine only if
 * the operator asks for it.
 */
public final class Overrides {
  static final Pattern SECRET =
      Pattern.compile(".*(password|jaas\\.config|user\\.info|token|secret|keystore\\.key)");

  private final Environment environment;
  private final List<Map<String, String>> given;
  private final Predicate<Connector> trusted;
  private final Set<String> fromFiles;
  private final ConfigTransformer providers;
  private final Map<String, String> fromWorker = new HashMap<>();

  /** For connectors that have no config yet. */
  public Overrides(Selection selection, Environment environment) {
    this(selection, Set.of(), environment);
  }

  /** {@code fromFiles} names the connectors whose configs came from {@code --config}. */
  Overrides(Selection selection, Set<String> fromFiles, Environment environment) {
    this.environment = environment;
    this.providers = providers(environment);
    this.fromFiles = fromFiles;
    trusted = connector -> selection.fillPlaceholders() || fromFiles.contains(connector.name());
    for (String key : selection.settings().keySet()) {
      if (SECRET.matcher(key).matches()) {
        throw Failure.invalid(
            "Others can see a command line, so put %s in a file for --secrets.", key);
      }
    }
    given =
        List.of(
            selection.settings(),
            selection.secrets() == null ? Map.of() : secrets(selection.secrets()));
  }

  private static ConfigTransformer providers(Environment environment) {
    Map<String, ConfigProvider> providers =
        Map.of(
            "env", new EnvVarConfigProvider(environment.variables()),
            "file", new FileConfigProvider(),
            "dir", new DirectoryConfigProvider(),
            "directory", new DirectoryConfigProvider());
    providers.values().forEach(provider -> provider.configure(Map.of()));
    return new ConfigTransformer(providers);
  }

  private static Map<String, String> secrets(Path file) {
    List<String> lines;
    try {
      lines = Files.readAllLines(file);
    } catch (IOException e) {
      throw Failure.invalid("Cannot read the secrets file %s.", file);
    }
    Map<String, String> secrets = new HashMap<>();
    for (int i = 0; i < lines.size(); i++) {
      String line = lines.get(i).strip();
      if (line.isEmpty() || line.startsWith("#")) {
        continue;
      }
      String[] sides = line.split("=", 2);
      if (sides.length < 2) {
        throw Failure.invalid("Line %d of %s is not [WHO/]KEY=VALUE.", i + 1, file);
      }
      secrets.put(sides[0].strip(), sides[1].strip());
    }
    return secrets;
  }

  /** Adds values that the worker has for its placeholders. They reveal nothing of this machine. */
  void add(Map<String, String> placeholders) {
    fromWorker.putAll(placeholders);
  }

  boolean isFromFile(String connector) {
    return fromFiles.contains(connector);
  }

  Environment environment() {
    return environment;
  }

  static String variable(String who, String key) {
    return ("LOCKSTEP_" + who + "_" + key).toUpperCase(Locale.ROOT).replaceAll("[^A-Z0-9]", "_");
  }

  /**
   * A {@code --set} with a mistyped connector name would be ignored, and the command would use the
   * server in the config.
   */
  void requireKnown(Set<String> connectors) {
    for (String entry : given.get(0).keySet()) {
      String who = entry.substring(0, Math.max(0, entry.lastIndexOf('/')));
      if (!connectors.contains(who) && !List.of("", "source", "sink").contains(who)) {
        throw Failure.invalid("--set names '%s', but the connectors are %s.", who, connectors);
      }
    }
  }

  Stream<String> keys(Connector connector) {
    return given.stream()
        .flatMap(entries -> entries.keySet().stream())
        .map(entry -> entry.substring(entry.lastIndexOf('/') + 1))
        .filter(key -> override(connector.name(), connector.role(), key).isPresent());
  }

  Optional<String> resolve(
      Connector connector, String key, @Nullable String configured, boolean prompts) {
    return lookUp(connector.name(), connector.role(), key)
        .or(
            () ->
                Optional.ofNullable(configured).map(value -> fill(connector, key, value, prompts)));
  }

  /** The value that {@code --set}, the secrets file or the environment gives a connector's key. */
  public Optional<String> lookUp(String name, Role role, String key) {
    return override(name, role, key)
        .or(() -> environment.variable(variable(name, key)))
        .or(() -> environment.variable(variable(role.toString(), key)));
  }

  /** The entries of {@code --set} and of the secrets file, by {@code [WHO/]KEY}. */
  public Map<String, String> entries() {
    Map<String, String> entries = new HashMap<>(given.get(1));
    entries.putAll(given.get(0));
    return entries;
  }

  private Optional<String> override(String name, Role role, String key) {
    List<String> names = List.of(name + "/" + key, role + "/" + key, key);
    return given.stream()
        .flatMap(entries -> names.stream().filter(entries::containsKey).map(entries::get))
        .findFirst();
  }

  /** Takes one placeholder at a time, so that a secret which looks like one is left as it is. */
  private String fill(Connector connector, String key, String value, boolean prompts) {
    return ConfigTransformer.DEFAULT_PATTERN
        .matcher(value)
        .replaceAll(
            found -> Matcher.quoteReplacement(valueOf(found.group(), connector, key, prompts)));
  }

  private String valueOf(String placeholder, Connector connector, String key, boolean prompts) {
    Optional<String> value = Optional.ofNullable(fromWorker.get(placeholder));
    if (value.isEmpty() && trusted.test(connector)) {
      value = provided(placeholder);
    }
    if (value.isEmpty() && prompts) {
      value = environment.askSecret(placeholder + " of " + connector);
    }
    return value.orElseThrow(() -> unfilled(connector, key));
  }

  private Optional<String> provided(String placeholder) {
    try {
      // The transformer leaves a placeholder as it is if no provider has its value.
      return Optional.ofNullable(providers.transform(Map.of("", placeholder)).data().get(""))
          .filter(value -> !value.equals(placeholder));
    } catch (ConfigException | IllegalArgumentException onlyOnTheWorker) {
      return Optional.empty();
    }
  }

  private Failure unfilled(Connector connector, String key) {
    if (!fromWorker.isEmpty() && !trusted.test(connector)) {
      return Failure.invalid(
          "The running sync has no %s for %s, since its command leaves that server out. Name the"
              + " other sinks with --sink, or set %s.",
          key, connector, variable(connector.name(), key));
    }
    return Failure.invalid(
        "%s of %s is a placeholder that %s. Set %s, or give --secrets a file with the line"
            + " %s/%s=VALUE.%s",
        key,
        connector,
        trusted.test(connector)
            ? "cannot be filled in here"
            : "is not filled in from this machine, since the config came from Connect",
        variable(connector.name(), key),
        connector.name(),
        key,
        trusted.test(connector)
            ? ""
            : " If you trust Connect's configs, give --fill-placeholders: it reads the files and"
                + " variables that they name, and sends the values to the hosts that they name.");
  }
}
