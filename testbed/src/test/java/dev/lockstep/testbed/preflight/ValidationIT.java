package dev.lockstep.testbed.preflight;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.testbed.Connector;
import dev.lockstep.testbed.Pipeline;
import dev.lockstep.testbed.process.Ports;
import dev.lockstep.testbed.proxy.TcpProxy;
import dev.lockstep.testbed.server.Account;
import dev.lockstep.testbed.server.MySqlServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.apache.kafka.clients.admin.NewTopic;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ValidationIT {
  private final Pipeline pipeline = Pipeline.create().sql(Evidence.TABLE);
  private final Connector source = pipeline.sourceConnector();
  private final Connector sink = pipeline.sink().connector();

  @AfterEach
  void close() {
    pipeline.close();
  }

  @Test
  void reportsEachBadValueOnItsKey() {
    for (Connector connector : List.of(source, sink)) {
      assertThat(connector.validate()).isEmpty();
      assertRefused(connector, "database.password", "wrong-secret", "refused the login");
      assertRefused(connector, "database.hostname", "jdbc:mysql://db/", "host name");
      assertRefused(connector, "database.hostname", null, "Missing");
      assertRefused(connector, "database.port", "33o6", "number");
      assertRefused(connector, "database.ssl.mode", "on", "VERIFY_IDENTITY");
      assertRefused(connector, "table.exclude.list", "*", "regular expression");
      assertRefused(connector, "force", "yes", "true or false");
      assertRefused(connector, "kafka.bootstrap.servers", "127.0.0.1", "bootstrap");
      assertRefused(connector, "kafka.bootstrap.servers", " , ", "bootstrap");
      assertThat(errors(connector, "database.port", Ports.free()).get("database.hostname"))
          .contains("Cannot reach", "database.port");
    }
    assertRefused(source, "database.include.list", "nowhere", "no database `nowhere`");
    assertRefused(source, "database.include.list", " , ", "at least one");
    assertRefused(source, "table.include.list", "t", "matches no table");
    assertRefused(source, "topic", "a,b", "one topic");
    assertRefused(source, "errors.tolerance", "ALL", "'none'");
    assertRefused(source, "producer.override.acks", "0", "'all'");
    assertRefused(sink, "topics", "a, b", "exactly one");
    assertRefused(sink, "database.rename", "shop", "source:target");
    assertRefused(sink, "checksum.on.mismatch", "ignore", "REPAIR");
    assertRefused(sink, "state.database", "x".repeat(65), "64");
  }

  @Test
  void reportsANullOnItsKey() {
    for (Connector connector : List.of(source, sink)) {
      for (String key : List.of("database.rename", "table.include.list", "database.include.list")) {
        Map<String, String> config = new HashMap<>(connector.config());
        config.put(key, null);
        assertThat(pipeline.worker().client().validate(config)).containsKey(key);
      }
    }
  }

  @Test
  void theGrantsThatItNamesAreEnough() {
    for (Connector connector : List.of(source, sink)) {
      MySqlServer server = connector.equals(source) ? pipeline.source() : pipeline.sink().target();
      String user = pipeline.database();
      server.execute("CREATE USER " + user + " IDENTIFIED BY 'secret'");
      connector.set("database.user", user).set("database.password", "secret");

      Map<String, String> errors = connector.validate();
      assertThat(errors).containsOnlyKeys("database.user");
      Pattern.compile("GRANT .*;")
          .matcher(errors.get("database.user"))
          .results()
          .forEach(grant -> server.execute(grant.group()));
      assertThat(connector.validate()).isEmpty();
    }
    Evidence.insert(pipeline, 1).start().awaitVerified().awaitEqual();
  }

  @Test
  void reportsACompactedTopicAndAReadOnlyTarget() throws Exception {
    NewTopic compacted =
        new NewTopic(pipeline.topic(), 1, (short) 1).configs(Map.of("cleanup.policy", "compact"));
    pipeline.kafka().admin().createTopics(List.of(compacted)).all().get();
    pipeline.await("the broker knows the topic", () -> !source.validate().isEmpty());
    assertThat(source.validate().get("topic")).contains("cleanup.policy=delete");

    pipeline.sink().target().execute("SET GLOBAL read_only = ON");
    try {
      Map<String, String> errors = sink.validate();
      assertThat(errors.get("topics")).contains("cleanup.policy=delete");
      assertThat(errors.get("database.hostname")).contains("read_only = OFF;");
    } finally {
      pipeline.sink().target().execute("SET GLOBAL read_only = OFF");
    }
  }

  @Test
  void answersWhenTheServerAndKafkaHang() {
    try (TcpProxy silent = TcpProxy.to(pipeline.source().port())) {
      silent.stall();
      source.set("database.port", silent.port());
      source.set("kafka.bootstrap.servers", "127.0.0.1:" + silent.port());

      assertThat(source.validate())
          .containsOnlyKeys("database.hostname", "kafka.bootstrap.servers");
    }
  }

  @Test
  void checksTheValueThatAConfigProviderGives(@TempDir Path directory) throws IOException {
    Path secrets = directory.resolve("secrets.properties");
    Files.writeString(secrets, "good=" + Account.SOURCE.password() + "\nbad=wrong-secret\n");

    assertThat(errors(source, "database.password", "${file:" + secrets + ":good}")).isEmpty();
    // Connect puts its own words in place of ours, lest they quote the secret.
    assertRefused(source, "database.password", "${file:" + secrets + ":bad}", "database.password");
  }

  private void assertRefused(Connector connector, String key, String value, String advice) {
    Map<String, String> errors = errors(connector, key, value);
    assertThat(errors).as("%s=%s", key, value).containsOnlyKeys(key);
    assertThat(errors.get(key)).containsIgnoringCase(advice).doesNotContain("wrong-secret");
  }

  private Map<String, String> errors(Connector connector, String key, Object value) {
    Map<String, String> config = new HashMap<>(connector.config());
    config.compute(key, (k, old) -> value == null ? null : value.toString());
    return pipeline.worker().client().validate(config);
  }
}
