package dev.lockstep.testbed.deployment;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.testbed.Connector;
import dev.lockstep.testbed.Pipeline;
import dev.lockstep.testbed.Publisher;
import dev.lockstep.testbed.binlog.Certificates;
import dev.lockstep.testbed.kafka.ConnectWorker;
import dev.lockstep.testbed.kafka.KafkaBroker;
import dev.lockstep.testbed.process.Directories;
import dev.lockstep.testbed.process.Ports;
import dev.lockstep.testbed.server.Account;
import dev.lockstep.testbed.server.MySqlServer;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.kafka.common.acl.AccessControlEntry;
import org.apache.kafka.common.acl.AclBinding;
import org.apache.kafka.common.acl.AclBindingFilter;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.acl.AclPermissionType;
import org.apache.kafka.common.resource.PatternType;
import org.apache.kafka.common.resource.ResourcePattern;
import org.apache.kafka.common.resource.ResourceType;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Replication with certificates, SASL and ACLs. The ACLs are read from the table in
 * docs/reference/security.md.
 */
class SecurityIT {
  private static final Pattern ACL =
      Pattern.compile("\\| (worker|source|sink|publisher) \\| (topic|group) `(.+)` \\| (.+) \\|");
  private static final String LOGIN =
      "org.apache.kafka.common.security.plain.PlainLoginModule required ";
  private static final String KAFKA_SECRET = "kafka-secret";

  private final String saslAddress = Ports.HOST + ":" + Ports.free();

  @TempDir Path directory;

  @Test
  void runsWithCertificatesSaslAndTheDocumentedAclsAndLogsNoSecret() throws Exception {
    Certificates certificates = new Certificates(directory);
    try (MySqlServer source = certifiedOnly(certificates, Account.SOURCE);
        MySqlServer target = certifiedOnly(certificates, Account.SINK);
        KafkaBroker kafka = KafkaBroker.startWith(this::withSasl)) {
      allow(
          kafka,
          List.of("worker"),
          Map.of(
              "<group.id>",
              "secure",
              "<storage topics>",
              "secure-configs,secure-offsets,secure-status"));
      try (ConnectWorker worker = ConnectWorker.start(kafka, workerSettings());
          Pipeline pipeline = Pipeline.on(source, target, kafka, worker)) {
        worker.client().request("PUT", "/admin/loggers/root", Map.of("level", "INFO"));
        worker.client().request("PUT", "/admin/loggers/dev.lockstep", Map.of("level", "TRACE"));
        Publisher publisher =
            Publisher.of(pipeline, "pub").set("kafka.bootstrap.servers", saslAddress);
        sasl("kafka.", "publisher").forEach(publisher::set);
        sasl("producer.override.", "publisher").forEach(publisher::set);
        allow(
            kafka,
            List.of("source", "sink", "publisher"),
            Map.of(
                "<topic>",
                pipeline.topic(),
                "<sink name>",
                pipeline.sink().connector().name(),
                "<its topics of events and heartbeats>",
                publisher.topic("t") + ",__debezium-heartbeat." + publisher.prefix()));
        secure(pipeline.sourceConnector(), "source", "producer.override.", certificates);
        secure(pipeline.sink().connector(), "sink", "consumer.override.", certificates);

        pipeline
            .sourceConfig("checksum.interval.ms", 500)
            .sinkConfig("checksum.on.mismatch", "repair")
            .sql("CREATE TABLE t (id INT PRIMARY KEY, v INT)", "INSERT INTO t VALUES (1, 1)")
            .start()
            .awaitVerified()
            .sql("INSERT INTO t VALUES (2, 2)", "CREATE TABLE u (id INT PRIMARY KEY)")
            .awaitEqual();
        // A repair travels over the requests topic.
        pipeline.targetSql("DELETE FROM t WHERE id = 1");
        pipeline.await(
            "the row is repaired", () -> pipeline.sink().compare(pipeline.database()).isEqual());
        // A late publisher sends requests, and a restarted one reads its history.
        publisher.set("start.from", "latest").start().await("t", 2);
        publisher.start();
        pipeline.sql("INSERT INTO t VALUES (3, 3)");
        publisher.await("t", 3);
        pipeline.sink().connector().stop();
        pipeline.sourceConnector().stop();

        assertThat(kafka.read(pipeline.topic() + ".requests")).isNotEmpty();
        assertThat(worker.log())
            .contains("sasl.jaas.config = [hidden]")
            .doesNotContain("AuthorizationException");
        assertNoSecret(worker.log());
        kafka.read("secure-configs").stream()
            .filter(record -> record.value() != null)
            .forEach(record -> assertNoSecret(new String(record.value(), StandardCharsets.UTF_8)));
      }
    }
  }

  private static void assertNoSecret(String text) {
    List<String> secrets =
        List.of(
            Account.SOURCE.password(),
            Account.SINK.password(),
            Certificates.PASSWORD,
            KAFKA_SECRET);
    assertThat(text.lines().filter(line -> secrets.stream().anyMatch(line::contains))).isEmpty();
  }

  private static MySqlServer certifiedOnly(Certificates certificates, Account account)
      throws Exception {
    MySqlServer server =
        MySqlServer.start(
            "--tls-version=TLSv1.3",
            "--ssl-ca=" + certificates.certificatePem("ca"),
            "--ssl-cert=" + certificates.certificatePem("server"),
            "--ssl-key=" + certificates.keyPem("server"));
    server.execute("ALTER USER " + account.user() + " REQUIRE SUBJECT '/CN=client'");
    return server;
  }

  /** The plain listener stays for the test's own client, which is the only super user. */
  private void withSasl(Map<String, String> broker) {
    String listener = ",SASL_PLAINTEXT://" + saslAddress;
    broker.merge("listeners", listener, String::concat);
    broker.merge("advertised.listeners", listener, String::concat);
    broker.put(
        "listener.security.protocol.map",
        "PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,SASL_PLAINTEXT:SASL_PLAINTEXT");
    broker.put("sasl.enabled.mechanisms", "PLAIN");
    broker.put(
        "listener.name.sasl_plaintext.plain.sasl.jaas.config",
        LOGIN
            + "user_worker=\"%1$s\" user_source=\"%1$s\" user_sink=\"%1$s\" user_publisher=\"%1$s\";"
                .formatted(KAFKA_SECRET));
    broker.put("authorizer.class.name", "org.apache.kafka.metadata.authorizer.StandardAuthorizer");
    broker.put("super.users", "User:ANONYMOUS");
  }

  private static void allow(KafkaBroker kafka, List<String> users, Map<String, String> names)
      throws Exception {
    List<AclBinding> acls = new ArrayList<>();
    for (String line :
        Files.readAllLines(Directories.project().resolve("docs/reference/security.md"))) {
      for (Map.Entry<String, String> name : names.entrySet()) {
        line = line.replace(name.getKey(), name.getValue());
      }
      Matcher row = ACL.matcher(line);
      if (row.matches() && users.contains(row.group(1))) {
        for (String resource : row.group(3).split(",")) {
          for (String operation : row.group(4).split(", ")) {
            acls.add(
                new AclBinding(
                    new ResourcePattern(
                        ResourceType.fromString(row.group(2)), resource, PatternType.LITERAL),
                    new AccessControlEntry(
                        "User:" + row.group(1),
                        "*",
                        AclOperation.fromString(operation.replace("Configs", "_Configs")),
                        AclPermissionType.ALLOW)));
          }
        }
      }
    }
    assertThat(acls).isNotEmpty();
    kafka.admin().createAcls(acls).all().get();
    Awaitility.await()
        .atMost(Duration.ofMinutes(1))
        .until(
            () ->
                kafka.admin().describeAcls(AclBindingFilter.ANY).values().get().containsAll(acls));
  }

  private Map<String, String> workerSettings() throws IOException {
    Files.writeString(
        directory.resolve("secrets.properties"),
        "source=%s\nsink=%s\nstore=%s\nkafka=%s\n"
            .formatted(
                Account.SOURCE.password(),
                Account.SINK.password(),
                Certificates.PASSWORD,
                KAFKA_SECRET));
    Map<String, String> settings = new HashMap<>(sasl("", "worker"));
    settings.put("bootstrap.servers", saslAddress);
    settings.put("group.id", "secure");
    settings.put("config.storage.topic", "secure-configs");
    settings.put("offset.storage.topic", "secure-offsets");
    settings.put("status.storage.topic", "secure-status");
    settings.put("config.providers", "file");
    settings.put(
        "config.providers.file.class",
        "org.apache.kafka.common.config.provider.FileConfigProvider");
    return settings;
  }

  private void secure(
      Connector connector, String user, String workersClient, Certificates certificates)
      throws Exception {
    sasl("kafka.", user).forEach(connector::set);
    sasl(workersClient, user).forEach(connector::set);
    connector
        .set("kafka.bootstrap.servers", saslAddress)
        .set("database.password", secret(user))
        .set("database.ssl.mode", "VERIFY_IDENTITY")
        .set("database.ssl.truststore.location", certificates.trustStore("ca", "PKCS12"))
        .set("database.ssl.truststore.password", secret("store"))
        .set("database.ssl.keystore.location", certificates.keyStore("client", "PKCS12"))
        .set("database.ssl.keystore.password", secret("store"));
  }

  private Map<String, String> sasl(String prefix, String user) {
    return Map.of(
        prefix + "security.protocol", "SASL_PLAINTEXT",
        prefix + "sasl.mechanism", "PLAIN",
        prefix + "sasl.jaas.config",
            LOGIN + "username=\"%s\" password=\"%s\";".formatted(user, secret("kafka")));
  }

  private String secret(String name) {
    return "${file:" + directory.resolve("secrets.properties") + ":" + name + "}";
  }
}
