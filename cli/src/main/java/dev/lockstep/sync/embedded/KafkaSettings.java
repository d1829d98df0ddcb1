package dev.lockstep.sync.embedded;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Path;
import java.security.SecureRandom;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.apache.kafka.common.security.plain.PlainLoginModule;
import org.apache.kafka.connect.json.JsonConverter;

/** One run's ports and secret, and the settings that follow from them. None is written to disk. */
final class KafkaSettings {
  static final int NODE = 1;
  static final String CONTROLLER = "CONTROLLER";
  static final String STATUS_TOPICS = "connect-status-";

  private static final String HOST = "127.0.0.1";
  private static final String USER = "lockstep";

  private final String secret;
  private final String brokerAddress;
  private final String controllerAddress;
  private final String run = UUID.randomUUID().toString();

  KafkaSettings() throws IOException {
    byte[] random = new byte[32];
    new SecureRandom().nextBytes(random);
    secret = HexFormat.of().formatHex(random);
    InetAddress loopback = InetAddress.getByAddress(new byte[] {127, 0, 0, 1});
    try (ServerSocket broker = new ServerSocket(0, 1, loopback);
        ServerSocket controller = new ServerSocket(0, 1, loopback)) {
      brokerAddress = HOST + ":" + broker.getLocalPort();
      controllerAddress = HOST + ":" + controller.getLocalPort();
    }
  }

  String userInfo() {
    return USER + ":" + secret;
  }

  String statusTopic() {
    return STATUS_TOPICS + run;
  }

  Map<String, String> client() {
    return Map.of(
        "bootstrap.servers",
        brokerAddress,
        "security.protocol",
        "SASL_PLAINTEXT",
        "sasl.mechanism",
        "PLAIN",
        "sasl.jaas.config",
        login(""));
  }

  private String login(String options) {
    return "%s required username=\"%s\" password=\"%s\"%s;"
        .formatted(PlainLoginModule.class.getName(), USER, secret, options);
  }

  Map<String, String> broker(Path data, Map<String, String> overrides) {
    Map<String, String> settings = new HashMap<>();
    settings.put("process.roles", "broker,controller");
    settings.put("node.id", Integer.toString(NODE));
    settings.put("log.dir", data.toString());
    // A quorum that is fixed by this setting stores no address, so the port can change.
    settings.put("controller.quorum.voters", NODE + "@" + controllerAddress);
    settings.put("controller.listener.names", CONTROLLER);
    settings.put("inter.broker.listener.name", "BROKER");
    settings.put("listeners", "BROKER://" + brokerAddress + ",CONTROLLER://" + controllerAddress);
    settings.put(
        "listener.security.protocol.map", "BROKER:SASL_PLAINTEXT,CONTROLLER:SASL_PLAINTEXT");
    settings.put("sasl.enabled.mechanisms", "PLAIN");
    settings.put("sasl.mechanism.inter.broker.protocol", "PLAIN");
    settings.put("sasl.mechanism.controller.protocol", "PLAIN");
    String login = login(" user_%s=\"%s\"".formatted(USER, secret));
    settings.put("listener.name.broker.plain.sasl.jaas.config", login);
    settings.put("listener.name.controller.plain.sasl.jaas.config", login);

    // With no replica, a record is durable only once it is flushed.
    settings.put("log.flush.interval.messages", "1");
    settings.put("offsets.topic.replication.factor", "1");
    settings.put("offsets.topic.num.partitions", "1");
    settings.put("transaction.state.log.replication.factor", "1");
    settings.put("transaction.state.log.min.isr", "1");
    settings.put("transaction.state.log.num.partitions", "1");
    settings.put("auto.create.topics.enable", "false");

    // After a kill, the broker may register only once its earlier session has expired.
    settings.put("broker.session.timeout.ms", "2000");
    settings.put("broker.heartbeat.interval.ms", "250");
    settings.put("group.initial.rebalance.delay.ms", "0");
    // Each of the topics that a start creates would wait 25 ms for other changes to join it.
    settings.put("controller.quorum.append.linger.ms", "0");

    // The defaults suit a machine of its own: this buffer alone would take 128 MB of the heap.
    settings.put("log.cleaner.dedupe.buffer.size", Integer.toString(2 << 20));
    settings.put("num.network.threads", "2");
    settings.put("num.io.threads", "4");
    settings.put("background.threads", "2");
    settings.put("metric.reporters", "");
    settings.putAll(overrides);
    return settings;
  }

  Map<String, String> worker(Map<String, String> overrides) {
    Map<String, String> settings = new HashMap<>();
    for (String prefix : List.of("", "producer.", "consumer.", "admin.")) {
      client().forEach((key, value) -> settings.put(prefix + key, value));
    }
    settings.put("listeners", "http://" + HOST + ":0");
    settings.put("rest.extension.classes", RestGuard.class.getName());
    settings.put(RestGuard.USER_INFO, userInfo());
    settings.put("config.providers", Placeholders.PROVIDER);
    settings.put(
        "config.providers." + Placeholders.PROVIDER + ".class", Placeholders.class.getName());
    settings.put("plugin.discovery", "service_load");
    settings.put("key.converter", JsonConverter.class.getName());
    settings.put("value.converter", JsonConverter.class.getName());

    // A new group need not wait for a killed worker's session to expire. Statuses are ordered by
    // their group's generation, so they begin anew with it.
    settings.put("group.id", "worker-" + run);
    settings.put("status.storage.topic", statusTopic());
    settings.put("config.storage.topic", "connect-configs");
    settings.put("offset.storage.topic", "connect-offsets");
    for (String store : List.of("config", "offset", "status")) {
      settings.put(store + ".storage.replication.factor", "1");
    }
    settings.put("offset.storage.partitions", "1");
    settings.put("status.storage.partitions", "1");
    // A lone worker has no peer to wait for, and none to share a session key with.
    settings.put("scheduled.rebalance.max.delay.ms", "0");
    settings.put("session.timeout.ms", "600000");
    settings.put("connect.protocol", "compatible");
    // The worker's first request for its group's coordinator only has the broker create one.
    settings.put("retry.backoff.ms", "20");
    // A source that is killed sends again what it has sent since the last flush.
    settings.put("offset.flush.interval.ms", "5000");
    settings.putAll(overrides);
    return settings;
  }
}
