package dev.lockstep.admin.connect;

import dev.lockstep.admin.Environment;
import dev.lockstep.admin.Failure;
import dev.lockstep.admin.Failure.Kind;
import java.io.IOException;
import java.io.Reader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Properties;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Resolves a connector's settings on the machine that runs the command. In order of precedence:
 * {@code --set}, the secrets file, the environment, the config with its placeholders filled in, a
 * prompt.
 *
 * <p>Whoever can write a config to Connect chooses both its placeholders and the host that gets
 * their values. So those are filled in from this machine only if the operator asks for it.
 */
final class Overrides {
  private static final Pattern PLACEHOLDER =
      Pattern.compile("\\$\\{([^}:]*):(?:([^}]*?):)?([^}]*)}");
  private static final Pattern SECRET =
      Pattern.compile(".*(password|jaas\\.config|user\\.info|token)");

  private final Environment environment;
  private final List<Map<String, String>> given;
  private final Predicate<Connector> trusted;

  /** {@code fromFiles} names the connectors whose configs came from {@code --config}. */
  Overrides(Selection selection, Set<String> fromFiles, Environment environment) {
    this.environment = environment;
    trusted = connector -> selection.fillPlaceholders() || fromFiles.contains(connector.name());
    for (String key : selection.settings().keySet()) {
      if (SECRET.matcher(key).matches()) {
        throw new Failure(
            Kind.INVALID, "Others can see a command line, so put %s in a file for --secrets.", key);
      }
    }
    given =
        List.of(
            selection.settings(),
            selection.secrets() == null ? Map.of() : secrets(selection.secrets()));
  }

  private static Map<String, String> secrets(Path file) {
    List<String> lines;
    try {
      lines = Files.readAllLines(file);
    } catch (IOException e) {
      throw new Failure(Kind.INVALID, "Cannot read the secrets file %s.", file);
    }
    Map<String, String> secrets = new HashMap<>();
    for (int i = 0; i < lines.size(); i++) {
      String line = lines.get(i).strip();
      if (line.isEmpty() || line.startsWith("#")) {
        continue;
      }
      String[] sides = line.split("=", 2);
      if (sides.length < 2) {
        throw new Failure(Kind.INVALID, "Line %d of %s is not [WHO/]KEY=VALUE.", i + 1, file);
      }
      secrets.put(sides[0].strip(), sides[1].strip());
    }
    return secrets;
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
        throw new Failure(
            Kind.INVALID, "--set names '%s', but the connectors are %s.", who, connectors);
      }
    }
  }

  Stream<String> keys(Connector connector) {
    return given.stream()
        .flatMap(entries -> entries.keySet().stream())
        .map(entry -> entry.substring(entry.lastIndexOf('/') + 1))
        .filter(key -> override(connector, key).isPresent());
  }

  Optional<String> resolve(
      Connector connector, String key, @Nullable String configured, boolean prompts) {
    return override(connector, key)
        .or(() -> environment.variable(variable(connector.name(), key)))
        .or(() -> environment.variable(variable(connector.role().toString(), key)))
        .or(
            () ->
                Optional.ofNullable(configured).map(value -> fill(connector, key, value, prompts)));
  }

  private Optional<String> override(Connector connector, String key) {
    List<String> names = List.of(connector.name() + "/" + key, connector.role() + "/" + key, key);
    return given.stream()
        .flatMap(entries -> names.stream().filter(entries::containsKey).map(entries::get))
        .findFirst();
  }

  private String fill(Connector connector, String key, String value, boolean prompts) {
    return PLACEHOLDER
        .matcher(value)
        .replaceAll(
            found ->
                Matcher.quoteReplacement(
                    (trusted.test(connector)
                            ? provided(
                                found.group(1),
                                Objects.toString(found.group(2), ""),
                                found.group(3))
                            : Optional.<String>empty())
                        .or(
                            () ->
                                prompts
                                    ? environment.askSecret(found.group() + " of " + connector)
                                    : Optional.empty())
                        .orElseThrow(() -> unfilled(connector, key))));
  }

  private Failure unfilled(Connector connector, String key) {
    return new Failure(
        Kind.INVALID,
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

  /** Resolves a placeholder of Kafka's env, file or directory config provider. */
  private Optional<String> provided(String provider, String path, String key) {
    try {
      return switch (provider) {
        case "env" -> environment.variable(key);
        case "file" -> property(Path.of(path), key);
        case "dir", "directory" -> Optional.of(Files.readString(Path.of(path, key)));
        default -> Optional.empty();
      };
    } catch (IOException | IllegalArgumentException onlyOnTheWorker) {
      return Optional.empty();
    }
  }

  private static Optional<String> property(Path file, String key) throws IOException {
    Properties properties = new Properties();
    try (Reader reader = Files.newBufferedReader(file)) {
      properties.load(reader);
    }
    return Optional.ofNullable(properties.getProperty(key));
  }
}
