package dev.lockstep.testbed.avro;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.avro.AvroConverter;
import dev.lockstep.testbed.Connector;
import dev.lockstep.testbed.Pipeline;
import dev.lockstep.testbed.Shared;
import dev.lockstep.testbed.kafka.SchemaRegistry;
import dev.lockstep.testbed.process.Archive;
import dev.lockstep.testbed.process.Ports;
import dev.lockstep.testbed.proxy.TcpProxy;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaAndValue;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.storage.Converter;
import org.junit.jupiter.api.Test;

/** The converter against a real registry that enforces BACKWARD. */
class AvroIT {
  private static final Struct TEXT = struct("a.Text", Schema.STRING_SCHEMA, "x");
  private static final Struct NUMBER = struct("a.Number", Schema.INT32_SCHEMA, 1);

  @Test
  void losesNothingWhileTheRegistryIsAway() {
    SchemaRegistry registry = Shared.registry();
    try (TcpProxy ofSource = TcpProxy.to(registry.port());
        TcpProxy ofSink = TcpProxy.to(registry.port());
        Pipeline pipeline = Pipeline.create()) {
      pipeline
          .config(registry.converterConfig())
          .config(Map.of("value.converter.http.read.timeout.ms", "1500"))
          .sourceConfig(
              "value.converter.schema.registry.url", SchemaRegistry.urlAt(ofSource.port()))
          .sinkConfig("value.converter.schema.registry.url", SchemaRegistry.urlAt(ofSink.port()))
          .sql("CREATE TABLE t (id INT PRIMARY KEY, v INT)", "INSERT INTO t VALUES (1, 1)")
          .start()
          .awaitVerified();

      ofSource.stall();
      ofSink.stall();
      int logged = pipeline.worker().log().length();
      pipeline.sql(
          "ALTER TABLE t MODIFY v BLOB",
          "INSERT INTO t VALUES (2, 'two')",
          "DELETE FROM t WHERE id = 1");
      awaitRetry(pipeline, pipeline.sourceConnector(), logged);
      ofSource.flow();
      awaitRetry(pipeline, pipeline.sink().connector(), logged);
      ofSink.flow();

      pipeline.awaitEqual();
    }
  }

  @Test
  void apicuriosConverterReadsTheTopicAsOursDoes() throws Exception {
    try (Pipeline pipeline = Pipeline.create().config(Shared.registry().converterConfig());
        URLClassLoader apicurio = apicurio()) {
      pipeline
          .sql(
              "CREATE TABLE `é t` (id BIGINT PRIMARY KEY, `1 ü` TEXT, n INT)",
              "INSERT INTO `é t` VALUES (-1, '😀', NULL)")
          .start()
          .awaitVerified()
          .sql("ALTER TABLE `é t` MODIFY n DECIMAL(3,1)", "UPDATE `é t` SET n = 1.5")
          .awaitEqual();
      AvroConverter ours = converter(Map.of());
      ClassLoader own = Thread.currentThread().getContextClassLoader();
      Thread.currentThread().setContextClassLoader(apicurio);
      try (Converter theirs =
          apicurio
              .loadClass("io.apicurio.registry.utils.converter.AvroConverter")
              .asSubclass(Converter.class)
              .getConstructor()
              .newInstance()) {
        theirs.configure(
            Map.of(
                "apicurio.registry.url",
                    "http://%s:%d/apis/registry/v2".formatted(Ports.HOST, Shared.registry().port()),
                "apicurio.registry.as-confluent", "true",
                "apicurio.registry.use-id", "contentId",
                "apicurio.registry.headers.enabled", "false"),
            false);
        List<String> values = new ArrayList<>();
        for (ConsumerRecord<byte[], byte[]> record : pipeline.kafka().read(pipeline.topic())) {
          SchemaAndValue read = theirs.toConnectData(record.topic(), record.value());
          SchemaAndValue expected = ours.toConnectData(record.topic(), record.value());
          assertThat(read.value()).hasToString(expected.value().toString());
          assertThat(read.schema().parameters()).isEqualTo(expected.schema().parameters());
          values.add(read.value().toString());
        }
        assertThat(values).anyMatch(value -> value.contains("after=Struct{id=-1,_1_1=😀,n=1.5}"));
      } finally {
        Thread.currentThread().setContextClassLoader(own);
      }
    }
  }

  private static URLClassLoader apicurio() throws IOException {
    List<URL> urls = new ArrayList<>();
    try (Stream<Path> jars =
        Files.list(
            Archive.withDependencies(
                "io.apicurio:apicurio-registry-utils-converter:2.6.13.Final"))) {
      for (Path jar : jars.toList()) {
        urls.add(jar.toUri().toURL());
      }
    }
    return new URLClassLoader(urls.toArray(URL[]::new), AvroIT.class.getClassLoader());
  }

  private static void awaitRetry(Pipeline pipeline, Connector connector, int from) {
    pipeline.await(
        connector.name() + " misses the registry",
        () ->
            pipeline
                .worker()
                .log()
                .substring(from)
                .lines()
                .anyMatch(
                    line ->
                        line.contains(connector.name())
                            && line.contains("registry is unavailable")));
  }

  @Test
  void registersEachRecordTypeUnderEachTopic() {
    AvroConverter converter = converter(Map.of());
    for (String topic : new String[] {"one", "two"}) {
      for (Struct value : new Struct[] {TEXT, NUMBER}) {
        assertThat(converter(Map.of()).toConnectData(topic, write(converter, topic, value)))
            .isEqualTo(new SchemaAndValue(value.schema(), value));
      }
    }
    assertThat(Shared.registry().get("/subjects"))
        .contains("one-a.Text", "one-a.Number", "two-a.Text", "two-a.Number");
    assertThat(converter.fromConnectData("one", TEXT.schema(), null)).isNull();
    assertThat(converter.toConnectData("one", null)).isEqualTo(SchemaAndValue.NULL);
  }

  @Test
  void namesTheStrategyThatAnIncompatibleSchemaNeeds() {
    AvroConverter converter =
        converter(
            Map.of(
                "value.subject.name.strategy",
                "io.confluent.kafka.serializers.subject.TopicNameStrategy"));
    write(converter, "strict", TEXT);
    assertThatThrownBy(() -> write(converter, "strict", NUMBER))
        .hasMessageContainingAll("strict-value", "409", "TopicRecordNameStrategy");
  }

  @Test
  void onlyLooksUpWhenItMayNotRegister() {
    AvroConverter converter = converter(Map.of("auto.register.schemas", "false"));
    assertThatThrownBy(() -> write(converter, "manual", TEXT))
        .hasMessageContaining("auto.register.schemas=true");
    assertThat(write(converter(Map.of()), "manual", TEXT))
        .isEqualTo(write(converter, "manual", TEXT));
  }

  @Test
  void refusesWhatItCannotRead() {
    AvroConverter converter = converter(Map.of());
    byte[] good = write(converter, "bad", TEXT);
    assertThatThrownBy(() -> converter.toConnectData("bad", "{\"v\":1}".getBytes(UTF_8)))
        .hasMessageContaining("wire format");
    assertThatThrownBy(() -> converter.toConnectData("bad", new byte[] {0, 9, 9, 9, 9}))
        .hasMessageContainingAll("fetch schema", "404");
    for (int length : new int[] {good.length - 2, good.length - 1, good.length + 1}) {
      assertThatThrownBy(() -> converter.toConnectData("bad", Arrays.copyOf(good, length)))
          .hasMessageContaining("does not fit its schema");
    }
    assertThatThrownBy(() -> converter.fromConnectData("bad", null, Map.of("a", 1)))
        .hasMessageContaining("has no schema");
  }

  @Test
  void writesCleanlyAfterAValueThatFailedHalfway() {
    AvroConverter converter = converter(Map.of());
    byte[] first = write(converter, "after", TEXT);
    assertThatThrownBy(() -> write(converter, "after", new Struct(TEXT.schema())))
        .hasMessageContaining("is null");
    assertThat(write(converter, "after", TEXT)).isEqualTo(first);
  }

  private static Struct struct(String name, Schema type, Object value) {
    return new Struct(SchemaBuilder.struct().name(name).field("f", type).build()).put("f", value);
  }

  private static byte[] write(AvroConverter converter, String topic, Struct value) {
    return converter.fromConnectData(topic, value.schema(), value);
  }

  private static AvroConverter converter(Map<String, String> settings) {
    Map<String, String> config = new HashMap<>(settings);
    config.put("schema.registry.url", Shared.registry().url());
    AvroConverter converter = new AvroConverter();
    converter.configure(config, false);
    return converter;
  }
}
