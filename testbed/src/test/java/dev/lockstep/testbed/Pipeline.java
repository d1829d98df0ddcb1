package dev.lockstep.testbed;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.github.luben.zstd.ZstdInputStream;
import dev.lockstep.testbed.kafka.ConnectWorker;
import dev.lockstep.testbed.kafka.KafkaBroker;
import dev.lockstep.testbed.kafka.ShippedConfig;
import dev.lockstep.testbed.server.MySqlServer;
import dev.lockstep.testbed.state.StateRow;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.awaitility.core.ConditionTimeoutException;

/**
 * A fresh database, a topic, a source and a sink, configured from the files in {@code config/}.
 * Methods that name no sink mean the first.
 *
 * <pre>{@code
 * try (Pipeline pipeline = Pipeline.create()) {
 *   pipeline.sql("CREATE TABLE t (id INT PRIMARY KEY)").start().awaitCopied();
 *   pipeline.sql("INSERT INTO t VALUES (1)").awaitEqual();
 * }
 * }</pre>
 */
public final class Pipeline implements AutoCloseable {
  private static final ObjectMapper JSON = new ObjectMapper();

  /** The connectors' statuses cost more than most conditions, so not every poll asks for them. */
  private static final int POLLS_PER_STATUS = 5;

  private final KafkaBroker kafka;
  private final List<String> databases = new ArrayList<>();
  private final List<Sink> sinks = new ArrayList<>();
  private final List<Connector> others = new ArrayList<>();
  private final Connector sourceConnector;
  private MySqlServer source;
  private ConnectWorker worker;
  private Duration patience = Duration.ofSeconds(Long.getLong("patience", 180));

  private Pipeline(
      String database,
      MySqlServer source,
      MySqlServer target,
      KafkaBroker kafka,
      ConnectWorker worker) {
    this.source = source;
    this.kafka = kafka;
    this.worker = worker;
    databases.add(database);
    sourceConnector =
        new Connector(this, database() + "-source", ShippedConfig.source(source, kafka));
    sourceConnector.set("topic", topic()).set("database.include.list", database());
    addSink(target, "_copy");
  }

  public static Pipeline create() {
    return on(Shared.source(), Shared.target());
  }

  public static Pipeline on(MySqlServer source, MySqlServer target) {
    return on(source, target, Shared.kafka(), Shared.worker()).withoutTls();
  }

  public static Pipeline on(
      MySqlServer source, MySqlServer target, KafkaBroker kafka, ConnectWorker worker) {
    return new Pipeline(source.freshDatabase(), source, target, kafka, worker);
  }

  /** For a database that the caller creates. No other test may use its name, as a topic has it. */
  public static Pipeline named(
      String database, MySqlServer source, MySqlServer target, ConnectWorker worker) {
    return new Pipeline(database, source, target, Shared.kafka(), worker).withoutTls();
  }

  public MySqlServer source() {
    return source;
  }

  public KafkaBroker kafka() {
    return kafka;
  }

  public ConnectWorker worker() {
    return worker;
  }

  public String database() {
    return databases.get(0);
  }

  public List<String> databases() {
    return List.copyOf(databases);
  }

  public String topic() {
    return database() + "-stream";
  }

  public Connector sourceConnector() {
    return sourceConnector;
  }

  public Sink sink() {
    return sinks.get(0);
  }

  /** Adds a fresh database to the configs, for their next start. The suffix ends its name. */
  public String addDatabase(String suffix) {
    String database = source.freshDatabase(suffix);
    databases.add(database);
    sourceConnector.set("database.include.list", String.join(",", databases));
    sinks.forEach(Sink::renameDatabases);
    return database;
  }

  /** Another sink on the topic, not yet started, whose databases have this suffix of its own. */
  public Sink addSink(MySqlServer target, String suffix) {
    Sink sink = new Sink(this, target, suffix);
    sinks.add(sink);
    return sink;
  }

  /** Any other connector, not yet started, which is watched and deleted with the pipeline's own. */
  public Connector addConnector(String name, Map<String, String> config) {
    Connector connector = new Connector(this, name, new HashMap<>(config));
    others.add(connector);
    return connector;
  }

  /** After a failover: writes, waits and comparisons use this server. No config changes. */
  public void useSource(MySqlServer promoted) {
    source = promoted;
  }

  /** Talks to another worker of the same group from now on. */
  public void useWorker(ConnectWorker peer) {
    worker = peer;
  }

  /** How long each wait may take; 180 s, or {@code -Dpatience=SECONDS}, unless set. */
  public Pipeline patience(Duration longest) {
    patience = longest;
    return this;
  }

  public Pipeline sourceConfig(String key, Object value) {
    sourceConnector.set(key, value);
    return this;
  }

  public Pipeline sinkConfig(String key, Object value) {
    sink().set(key, value);
    return this;
  }

  /** Sets keys, such as a converter's, on the source and on every sink added so far. */
  public Pipeline config(Map<String, String> settings) {
    connectors().forEach(connector -> settings.forEach(connector::set));
    return this;
  }

  /** The tests' JVMs run without the optimizing compiler, which makes their ciphers very slow. */
  public Pipeline withoutTls() {
    return config(Map.of("database.ssl.mode", "DISABLED"));
  }

  /** Runs statements on the source, in one session with the first database selected. */
  public Pipeline sql(String... statements) {
    source.execute(inDatabase(database(), statements));
    return this;
  }

  /** Runs statements on the target, in one session with the copy selected. */
  public Pipeline targetSql(String... statements) {
    sink().target().execute(inDatabase(sink().database(), statements));
    return this;
  }

  private static String[] inDatabase(String database, String... statements) {
    return Stream.concat(Stream.of("USE " + database), Stream.of(statements))
        .toArray(String[]::new);
  }

  public Pipeline start() {
    return startSource().startSink();
  }

  /** Returns once the topic is there, since a sink that came first would create it by reading. */
  public Pipeline startSource() {
    sourceConnector.start();
    awaitUnwatched(
        "the topic exists",
        () ->
            kafka.admin().listTopics().names().get().contains(topic())
                || sourceConnector.status().failure().isPresent());
    return this;
  }

  public Pipeline startSink() {
    sink().start();
    return this;
  }

  public Pipeline awaitCopied() {
    sink().awaitCopied();
    return this;
  }

  public Pipeline awaitVerified() {
    sink().awaitVerified();
    return this;
  }

  public Pipeline awaitCaughtUp() {
    sink().awaitCaughtUp();
    return this;
  }

  public Pipeline awaitEqual() {
    sink().awaitEqual();
    return this;
  }

  public String awaitSourceFailure() {
    return sourceConnector.awaitFailure();
  }

  public String awaitSinkFailure() {
    return sink().awaitFailure();
  }

  public StateRow checkpoint() {
    return sink().checkpoint();
  }

  public Map<String, StateRow> tableStatus() {
    return sink().tableStatus();
  }

  /** The topic's values as JSON payloads, whether schemas are on or off. */
  public List<JsonNode> records() {
    return kafka.read(topic()).stream().map(record -> payload(record.value())).toList();
  }

  /** Those records whose {@code op} is one of these. */
  public List<JsonNode> records(String... ops) {
    return records().stream().filter(r -> List.of(ops).contains(r.path("op").asText())).toList();
  }

  /**
   * All that the topic's records hold, with their packs opened, for a test that looks for a leak.
   */
  public String textOf(String anyTopic) {
    ByteArrayOutputStream text = new ByteArrayOutputStream();
    ByteArrayOutputStream packs = new ByteArrayOutputStream();
    try {
      for (ConsumerRecord<byte[], byte[]> record : kafka.read(anyTopic)) {
        text.writeBytes(record.value());
        packs.writeBytes(Base64.getDecoder().decode(payload(record.value()).path("pack").asText()));
      }
      try (InputStream opened =
          new ZstdInputStream(new ByteArrayInputStream(packs.toByteArray()))) {
        text.writeBytes(packs.size() == 0 ? new byte[0] : opened.readAllBytes());
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return text.toString(StandardCharsets.UTF_8);
  }

  private static JsonNode payload(byte[] value) {
    try {
      JsonNode json = JSON.readTree(value);
      return json.size() == 2 && json.has("schema") && json.has("payload")
          ? json.get("payload")
          : json;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Waits for a condition, and fails soon after a connector does. */
  public void await(String what, Callable<Boolean> condition) {
    AtomicInteger polls = new AtomicInteger();
    awaitUnwatched(
        what,
        () -> {
          if (polls.getAndIncrement() % POLLS_PER_STATUS == 0) {
            connectors().forEach(Connector::requireNotFailed);
          }
          return condition.call();
        });
  }

  private void awaitUnwatched(String what, Callable<Boolean> condition) {
    try {
      Polling.until(condition, patience);
    } catch (ConditionTimeoutException e) {
      throw new AssertionError(
          "Waited in vain until %s.\n%s\n%s\nThe worker's log is %s"
              .formatted(
                  what,
                  sourceConnector.describe(),
                  Stream.concat(
                          sinks.stream().map(Sink::describe),
                          others.stream().map(Connector::describe))
                      .collect(Collectors.joining("\n")),
                  worker.logFile()),
          e);
    }
  }

  private Stream<Connector> connectors() {
    return Stream.of(
            Stream.of(sourceConnector), sinks.stream().map(Sink::connector), others.stream())
        .flatMap(some -> some);
  }

  /** Deletes the connectors, so that what later tests write to the binlog cannot stop them. */
  @Override
  public void close() {
    connectors().forEach(Connector::delete);
  }
}
