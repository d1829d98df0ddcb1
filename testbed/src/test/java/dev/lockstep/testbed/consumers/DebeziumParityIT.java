package dev.lockstep.testbed.consumers;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.testbed.Connector;
import dev.lockstep.testbed.Pipeline;
import dev.lockstep.testbed.Publisher;
import dev.lockstep.testbed.Shared;
import dev.lockstep.testbed.cases.SqlCase;
import dev.lockstep.testbed.kafka.ConnectWorker;
import dev.lockstep.testbed.kafka.DebeziumSource;
import dev.lockstep.testbed.kafka.Jvm;
import dev.lockstep.testbed.kafka.KafkaBroker;
import dev.lockstep.testbed.process.Archive;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.io.TempDir;

/**
 * Real Debezium and the publisher read one server, and their topics are compared record by record.
 */
@EnabledIfSystemProperty(named = "debezium", matches = "true")
class DebeziumParityIT {
  private static final String CASES =
      "type-(binary-blob|char-text|charsets|date-datetime|decimal|defaults-on-update|enum-set|float-double"
          + "|generated-invisible|geometry|integers|json-text|json-typed-scalars|large-values|many-columns|time|vector)"
          + "|key-(binary-prefix|composite-descending|none-duplicates|primary-updates)|ddl-truncate-recreate";

  /** Between them, every choice of every mode. */
  private static final List<String> SETTINGS =
      List.of(
          "",
          "time.precision.mode=connect decimal.handling.mode=string binary.handling.mode=base64"
              + " bigint.unsigned.handling.mode=precise provide.transaction.metadata=true"
              + " skipped.operations=none",
          "time.precision.mode=isostring decimal.handling.mode=double binary.handling.mode=hex"
              + " tombstones.on.delete=false schema.name.adjustment.mode=avro"
              + " field.name.adjustment.mode=avro",
          "time.precision.mode=microseconds binary.handling.mode=base64-url-safe"
              + " skipped.operations=d schema.name.adjustment.mode=avro_unicode"
              + " field.name.adjustment.mode=avro_unicode",
          "time.precision.mode=nanoseconds column.exclude.list=.*\\.(doc|t1)");

  @AutoClose private static ConnectWorker worker;

  @BeforeAll
  static void startWorker(@TempDir Path plugins) throws IOException {
    Archive.install(DebeziumSource.ARTIFACT, plugins);
    worker =
        ConnectWorker.start(
            Shared.kafka(),
            Jvm.quick("3g"),
            Map.of(
                "plugin.path",
                ConnectWorker.pluginPath() + "," + plugins,
                "scheduled.rebalance.max.delay.ms",
                "0"));
  }

  /** The steps of docs/guide/publish.md. */
  @Test
  void takesOverDebeziumsTopicsWithoutASnapshot() {
    try (Pipeline pipeline =
        Pipeline.on(Shared.source(), Shared.target(), Shared.kafka(), worker)) {
      pipeline.sql(
          "CREATE TABLE t (id INT PRIMARY KEY, v INT NOT NULL DEFAULT 3)",
          "INSERT INTO t VALUES (1, 1)");
      Publisher publisher = Publisher.of(pipeline, "live").set("snapshot.mode", "no_data");
      Connector debezium =
          pipeline.addConnector(
              pipeline.database() + "-debezium",
              DebeziumSource.config(
                  pipeline.source(), pipeline.kafka(), publisher.prefix(), pipeline.database()));
      debezium.start();
      publisher.await("t", 1);
      String position = pipeline.source().value("SELECT @@GLOBAL.gtid_executed");
      pipeline.sql("INSERT INTO t VALUES (2, 2)");
      publisher.await("t", 2);
      debezium.stop();
      pipeline.sql("UPDATE t SET v = 0 WHERE id = 1");

      pipeline
          .sourceConfig("first.copy", "on_request")
          .sourceConfig("start.position", position)
          .startSource();
      List<Publisher.Event> events = publisher.start().await("t", 4);

      assertThat(events)
          .map(Object::toString)
          .containsExactly("r {id:1,v:1}", "c {id:2,v:2}", "c {id:2,v:2}", "u {id:1,v:0}");
      assertThat(events)
          .map(event -> event.value().get("schema"))
          .containsOnly(events.get(0).value().get("schema"));
      assertThat(pipeline.records("range")).isEmpty();
    }
  }

  @TestFactory
  Stream<DynamicTest> givesDebeziumsRecords() throws Exception {
    List<SqlCase> cases = SqlCase.selected().stream().filter(c -> c.name().matches(CASES)).toList();
    try (Pipeline pipeline =
        Pipeline.on(Shared.source(), Shared.target(), Shared.kafka(), worker)) {
      Map<SqlCase, String> databases = new LinkedHashMap<>();
      cases.forEach(c -> databases.put(c, pipeline.addDatabase(c.suffix())));
      databases.forEach((c, database) -> pipeline.source().script(database, readable(c.copied())));
      pipeline
          .sql("CREATE TABLE mark (n INT PRIMARY KEY)", "INSERT INTO mark VALUES (1)")
          .startSource();
      List<Publisher> publishers = new ArrayList<>();
      for (String settings : SETTINGS) {
        publishers.add(startBoth(pipeline, "p" + publishers.size(), settings));
      }
      publishers.forEach(DebeziumParityIT::awaitCopies);

      databases.forEach((c, database) -> pipeline.source().script(database, c.streamed()));
      pipeline.sql("INSERT INTO mark VALUES (2)");

      List<DynamicTest> tests = new ArrayList<>();
      for (Publisher publisher : publishers) {
        publisher.await("mark", 2);
        pipeline.await(
            "Debezium has it all",
            () -> Publisher.read(pipeline.kafka(), theirs(publisher.topic("mark"))).size() == 2);
        String settings = SETTINGS.get(publishers.indexOf(publisher));
        Set<String> topics = pipeline.kafka().admin().listTopics().names().get();
        databases.forEach(
            (c, database) -> {
              List<String> differences = differences(publisher, database, topics);
              tests.add(
                  DynamicTest.dynamicTest(
                      c.name() + " " + settings,
                      () ->
                          assertThat(differences)
                              .as("%s with '%s'", c.name(), settings)
                              .isEmpty()));
            });
      }
      List<String> transactions =
          Parity.ofTransactions(publishers.get(1), DebeziumParityIT::theirs);
      tests.add(
          DynamicTest.dynamicTest(
              "transactions and heartbeats", () -> assertThat(transactions).isEmpty()));
      return tests.stream();
    }
  }

  /** Debezium's snapshot fails on a day that its month lacks. */
  private static String readable(String sql) {
    return sql.replaceAll("(2023-02-3[01]|2023-04-31|1900-02-29)", "2023-02-28");
  }

  private static Publisher startBoth(Pipeline pipeline, String name, String settings) {
    Map<String, String> both = new HashMap<>();
    Pattern.compile("(\\S+)=(\\S+)")
        .matcher(settings)
        .results()
        .forEach(pair -> both.put(pair.group(1), pair.group(2)));
    both.put("producer.override.max.request.size", "200000000");
    both.put("producer.override.buffer.memory", "200000000");
    both.put("topic.creation.default.replication.factor", "1");
    both.put("topic.creation.default.partitions", "1");
    both.put("topic.creation.default.max.message.bytes", "200000000");
    both.put("heartbeat.interval.ms", "1000");
    // Or Debezium's NULLs would be written as their columns' defaults.
    both.put("value.converter", "org.apache.kafka.connect.json.JsonConverter");
    both.put("value.converter.replace.null.with.default", "false");
    Publisher publisher = Publisher.of(pipeline, name).set("inexact.values", "convert");
    both.forEach(publisher::set);
    String prefix = theirs(publisher.prefix());
    Map<String, String> debezium =
        DebeziumSource.config(
            pipeline.source(), pipeline.kafka(), prefix, String.join(",", pipeline.databases()));
    debezium.putAll(both);
    debezium.put("enable.time.adjuster", "false");
    pipeline.addConnector(prefix, debezium).start();
    return publisher.start();
  }

  private static void awaitCopies(Publisher publisher) {
    Pipeline pipeline = publisher.pipeline();
    String debezium = theirs(publisher.prefix());
    pipeline.await(
        debezium + " streams",
        () ->
            pipeline.worker().client().offsets(debezium).findPath("file").isTextual()
                && !pipeline
                    .worker()
                    .client()
                    .offsets(debezium)
                    .findParents("snapshot")
                    .iterator()
                    .hasNext());
    publisher.await("mark", 1);
    pipeline.await("the publisher has copied all", () -> publisher.metric("tables-to-copy") == 0);
  }

  private static String theirs(String ours) {
    return ours.replaceFirst("_p(\\d)", "_d$1");
  }

  private static List<String> differences(Publisher publisher, String database, Set<String> all) {
    String start = publisher.prefix() + "." + database + ".";
    Set<String> tables = new TreeSet<>();
    for (String topic : all) {
      if (topic.startsWith(start) || topic.startsWith(theirs(start))) {
        tables.add(topic.substring(start.length()));
      }
    }
    List<String> differences = new ArrayList<>();
    for (String table : tables) {
      KafkaBroker kafka = publisher.pipeline().kafka();
      differences.addAll(
          Parity.of(
              table,
              Publisher.read(kafka, start + table),
              Publisher.read(kafka, theirs(start) + table)));
    }
    return differences;
  }
}
