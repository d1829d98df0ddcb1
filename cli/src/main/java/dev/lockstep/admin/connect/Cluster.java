package dev.lockstep.admin.connect;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.lockstep.admin.Environment;
import dev.lockstep.admin.Failure;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The Lockstep connectors that an operation is about: the chosen sinks, and their topics' sources.
 */
public final class Cluster {
  private final @Nullable ConnectApi api;
  private final Overrides overrides;
  private final List<Connector> known;
  private final List<Connector> connectors;

  private Cluster(
      @Nullable ConnectApi api,
      Overrides overrides,
      List<Connector> known,
      List<Connector> connectors) {
    this.api = api;
    this.overrides = overrides;
    this.known = known;
    this.connectors = connectors;
  }

  public static Cluster find(Selection selection, Environment environment)
      throws InterruptedException {
    return all(selection, environment).narrowed(selection);
  }

  /** As {@link #find}, with the chosen topics' publishers unless the selection names sinks. */
  public static Cluster findWithPublishers(Selection selection, Environment environment)
      throws InterruptedException {
    return load(
            selection, environment, role -> role != Role.PUBLISHER || selection.sinks().isEmpty())
        .narrowed(selection);
  }

  /** Finds every source and sink, whichever sinks and topic the selection names. */
  public static Cluster all(Selection selection, Environment environment)
      throws InterruptedException {
    return load(selection, environment, role -> role != Role.PUBLISHER);
  }

  private Cluster narrowed(Selection selection) {
    return new Cluster(api, overrides, known, choose(known, selection));
  }

  private static Cluster load(Selection selection, Environment environment, Predicate<Role> wanted)
      throws InterruptedException {
    Map<String, Map<String, String>> files = new TreeMap<>();
    selection.files().forEach(file -> read(file, files));
    Overrides overrides = new Overrides(selection, files.keySet(), environment);
    ConnectApi api = selection.namesOnlyFiles() ? null : ConnectApi.of(selection, environment);
    Map<String, Map<String, String>> configs = new TreeMap<>();
    if (api != null) {
      configs.putAll(api.configs());
      overrides.add(api.placeholders());
    }
    configs.putAll(files);
    overrides.requireKnown(configs.keySet());
    List<Connector> all = new ArrayList<>();
    configs.forEach(
        (name, config) ->
            Role.of(config)
                .filter(wanted)
                .ifPresent(role -> all.add(new Connector(name, role, config, overrides, true))));
    if (all.isEmpty()) {
      throw api == null
          ? Failure.invalid("The --config files have no Lockstep source or sink.")
          : Failure.error("Connect at %s has no Lockstep source or sink.", api);
    }
    return new Cluster(api, overrides, all, all);
  }

  /** Accepts both of Connect's REST formats: a name with a nested config, or a flat config. */
  private static void read(Path file, Map<String, Map<String, String>> configs) {
    JsonNode json;
    try {
      json = new ObjectMapper().readTree(Files.readAllBytes(file));
    } catch (JsonProcessingException e) {
      // Jackson's message quotes the input, which may hold a password.
      int line = e.getLocation() == null ? 1 : e.getLocation().getLineNr();
      throw Failure.invalid("%s is not well-formed JSON, at line %d.", file, line);
    } catch (IOException e) {
      throw Failure.invalid("Cannot read %s.", file);
    }
    Map<String, String> config = ConnectApi.flat(json.has("config") ? json.path("config") : json);
    String name = json.path("name").asText(config.getOrDefault("name", "")).strip();
    if (name.isEmpty() || Role.of(config).isEmpty()) {
      throw Failure.invalid("%s needs a name and a Lockstep connector.class.", file);
    }
    configs.put(name, config);
  }

  private static List<Connector> choose(List<Connector> all, Selection selection) {
    List<Connector> chosen = new ArrayList<>(all);
    if (selection.topic() != null) {
      chosen.removeIf(connector -> !connector.topic().equals(selection.topic()));
      if (chosen.isEmpty()) {
        throw Failure.invalid(
            "No connector has topic '%s'. The topics are %s.", selection.topic(), topics(all));
      }
    }
    List<String> wanted = selection.sinks();
    if (!wanted.isEmpty()) {
      List<String> names = having(Role.SINK, chosen).stream().map(Connector::name).toList();
      for (String name : wanted) {
        if (!names.contains(name)) {
          throw Failure.invalid("There is no sink '%s'. The sinks are %s.", name, names);
        }
      }
      chosen.removeIf(each -> each.role() == Role.SINK && !wanted.contains(each.name()));
      List<String> topics = topics(having(Role.SINK, chosen));
      chosen.removeIf(connector -> !topics.contains(connector.topic()));
    }
    chosen.sort(Comparator.comparing(Connector::topic).thenComparing(Connector::role));
    return chosen;
  }

  private static List<Connector> having(Role role, List<Connector> connectors) {
    return connectors.stream().filter(connector -> connector.role() == role).toList();
  }

  private static List<String> topics(List<Connector> connectors) {
    return connectors.stream().map(Connector::topic).distinct().sorted().toList();
  }

  /** Those of the chosen connectors that pass the test. The sinks' sources can still be found. */
  public Cluster only(Predicate<Connector> test) {
    return new Cluster(api, overrides, known, connectors.stream().filter(test).toList());
  }

  /** These sinks alone, which must be among the {@link #knownSinks}. */
  public Cluster choosing(List<Connector> sinks) {
    return new Cluster(api, overrides, known, sinks);
  }

  /** All sinks, chosen or not. */
  public List<Connector> knownSinks() {
    return having(Role.SINK, known);
  }

  /**
   * All that the worker has now, publishers included. A connector whose config has not changed is
   * the same object, so its password is not asked for again. A file still replaces the config.
   */
  public Cluster everything() throws InterruptedException {
    List<Connector> all = new ArrayList<>(api == null ? known : List.of());
    Map<String, Map<String, String>> configs = api == null ? Map.of() : api.configs();
    configs.forEach(
        (name, config) -> Role.of(config).ifPresent(role -> all.add(current(name, role, config))));
    return new Cluster(api, overrides, all, all);
  }

  private Connector current(String name, Role role, Map<String, String> config) {
    return known.stream()
        .filter(each -> each.name().equals(name))
        .filter(
            each ->
                overrides.isFromFile(name)
                    ? role.topicOf(each.storedConfig()).equals(role.topicOf(config))
                    : each.storedConfig().equals(config))
        .findAny()
        .orElseGet(() -> new Connector(name, role, config, overrides, true));
  }

  public Optional<Connector> named(String name) {
    return known.stream().filter(each -> each.name().equals(name)).findAny();
  }

  /** The sinks and publishers of a topic. */
  public List<Connector> readersOf(String topic) {
    return known.stream()
        .filter(each -> each.role() != Role.SOURCE && each.topic().equals(topic))
        .toList();
  }

  /** Sorted by topic, with each topic's source first. */
  public List<Connector> connectors() {
    return connectors;
  }

  public List<String> topics() {
    return topics(connectors);
  }

  /** Throws if there is no sink. */
  public List<Connector> sinks() {
    requireSink();
    return having(Role.SINK, connectors);
  }

  public void requireSink() {
    if (having(Role.SINK, connectors).isEmpty()) {
      throw Failure.invalid("Found no sink. Name its worker or add its file with --config.");
    }
  }

  /** The sink's source, if that is known, and then the sink. */
  public List<Connector> sourceAndSink(Connector sink) {
    return Stream.concat(sourceOf(sink).stream(), Stream.of(sink)).toList();
  }

  public Optional<Connector> sourceOf(Connector sink) {
    return sourceOf(sink.topic());
  }

  public Optional<Connector> sourceOf(String topic) {
    return having(Role.SOURCE, known).stream()
        .filter(source -> source.topic().equals(topic))
        .findFirst();
  }

  /**
   * The other sinks, chosen or not, that replicate between the same two servers as this one, to
   * judge by the addresses in their configs.
   */
  public List<Connector> sinksBeside(Connector sink) {
    Connector source = requireSource(sink);
    return having(Role.SINK, known).stream()
        .filter(other -> !other.equals(sink) && other.namesServerOf(sink))
        .filter(other -> sourceOf(other).filter(source::namesServerOf).isPresent())
        .toList();
  }

  /** Queries Connect on each call. Without its REST API, every state is unknown. */
  public Function<Connector, Health> health() throws InterruptedException {
    Map<String, Health> known = api == null ? Map.of() : api.health();
    return connector -> known.getOrDefault(connector.name(), Health.UNKNOWN);
  }

  /** Says which of the sink and its source have failed or were halted, the source first. */
  public List<Failure> obstacles(Connector sink, Function<Connector, Health> health) {
    return sourceAndSink(sink).stream()
        .flatMap(end -> health.apply(end).obstacle(end).stream())
        .toList();
  }

  public void requireRunning(Connector sink, Function<Connector, Health> health) {
    List<Failure> obstacles = obstacles(sink, health);
    if (!obstacles.isEmpty()) {
      throw obstacles.get(0);
    }
  }

  public Connector requireSource(Connector sink) {
    return sourceOf(sink)
        .orElseThrow(
            () ->
                Failure.invalid(
                    "Found no source for topic '%s' of %s. Add the source's file with --config.",
                    sink.topic(), sink));
  }

  /** Whether the connectors run inside a {@code sync}, where the operator cannot delete them. */
  public boolean isInsideSync() {
    return api != null && api.belongsToSync();
  }

  /** Returns nothing if all configs came from files. */
  public Optional<ConnectApi> api() {
    return Optional.ofNullable(api);
  }
}
