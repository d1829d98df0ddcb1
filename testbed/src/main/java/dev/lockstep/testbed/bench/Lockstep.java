package dev.lockstep.testbed.bench;

import dev.lockstep.common.kafka.RequestSender;
import dev.lockstep.common.stream.Request;
import dev.lockstep.testbed.kafka.ShippedConfig;
import dev.lockstep.testbed.server.MySqlServer;
import java.io.IOException;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;

/** Lockstep with the configs in {@code config/}, on a stock worker. */
final class Lockstep extends OnConnect {
  private final SinkProgress progress;
  private Map<String, String> sourceOverrides;
  private Map<String, String> sinkOverrides;
  private String topic = TOPIC;

  Lockstep(
      Source source,
      MySqlServer target,
      Setup setup,
      Map<String, String> sourceOverrides,
      Map<String, String> sinkOverrides) {
    super(source.server, target, setup, Map.of());
    this.progress = new SinkProgress(source, this);
    this.sourceOverrides = sourceOverrides;
    this.sinkOverrides = sinkOverrides;
    prepare();
  }

  @Override
  List<String> topics() {
    return List.of(topic);
  }

  @Override
  Map<String, String> sourceConfig() {
    Map<String, String> config = ShippedConfig.source(source, kafka);
    config.put("database.include.list", Source.DATABASE);
    config.put("topic", topic);
    config.putAll(sourceOverrides);
    return config;
  }

  @Override
  Map<String, String> sinkConfig() {
    Map<String, String> config = ShippedConfig.sink(target, kafka);
    config.put("database.port", String.valueOf(targetPort()));
    config.put("topics", topic);
    config.put("checksum.on.mismatch", "fail");
    config.putAll(sinkOverrides);
    return config;
  }

  @Override
  public void awaitCopy() throws SQLException {
    progress.awaitCopied();
  }

  @Override
  public void settle() throws SQLException {
    progress.awaitVerified();
  }

  /** Deletes the connectors. The next start begins a stream on a new topic, with these settings. */
  void renew(Map<String, String> forSource, Map<String, String> forSink) {
    worker.client().delete(SOURCE);
    worker.client().delete(SINK);
    topic += "x";
    sourceOverrides = forSource;
    sinkOverrides = forSink;
    prepare();
  }

  /** The variables with which a lockstep command finds these connectors and their servers. */
  Map<String, String> commandEnvironment() {
    return Map.of(
        "LOCKSTEP_CONNECT",
        worker.client().url().toString(),
        "LOCKSTEP_SOURCE_ADMIN_USER",
        "root",
        "LOCKSTEP_TARGET_ADMIN_USER",
        "root");
  }

  /** Asks for a checksum pass, and waits for its end. */
  void verify() throws IOException, InterruptedException, SQLException {
    String now = target.value("SELECT UTC_TIMESTAMP(3)");
    try (RequestSender requests =
        new RequestSender(Map.of("bootstrap.servers", kafka.bootstrap()), topic)) {
      requests.send(
          new Request(
              null,
              Request.OPERATOR,
              false,
              List.of(Request.Need.whole(Request.Kind.CHECKSUM, null))));
    }
    progress.awaitVerifiedSince(now);
  }

  /** From here on one checksum pass follows another. */
  void checksumWithoutPause() {
    Map<String, String> config = converting(sourceConfig());
    config.put("checksum.interval.ms", "1");
    worker.client().update(SOURCE, config);
  }
}
