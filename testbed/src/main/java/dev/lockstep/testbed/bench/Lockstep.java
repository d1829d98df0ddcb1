package dev.lockstep.testbed.bench;

import dev.lockstep.common.kafka.RequestSender;
import dev.lockstep.common.stream.Request;
import dev.lockstep.testbed.kafka.ShippedConfig;
import dev.lockstep.testbed.server.MySqlServer;
import dev.lockstep.testbed.state.StoredState;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.regex.Pattern;

/** Lockstep with the configs in {@code config/}, or with only the keys that are required. */
final class Lockstep extends OnConnect {
  private static final Pattern REQUIRED =
      Pattern.compile("connector\\.class|database\\..*|topics?|kafka\\.bootstrap\\.servers");

  private final boolean minimal;
  private Map<String, String> sourceOverrides;
  private Map<String, String> sinkOverrides;
  private String topic = TOPIC;

  Lockstep(
      MySqlServer source,
      Setup setup,
      boolean minimal,
      Map<String, String> sourceOverrides,
      Map<String, String> sinkOverrides) {
    this(
        source,
        Servers.target(setup.targetOptions()),
        setup,
        minimal,
        sourceOverrides,
        sinkOverrides);
  }

  Lockstep(
      MySqlServer source,
      MySqlServer target,
      Setup setup,
      boolean minimal,
      Map<String, String> sourceOverrides,
      Map<String, String> sinkOverrides) {
    super(source, target, setup, Map.of());
    this.minimal = minimal;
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
    Map<String, String> config = trimmed(ShippedConfig.source(source, kafka));
    config.put("database.include.list", Shape.DATABASE);
    config.put("topic", topic);
    config.putAll(sourceOverrides);
    return config;
  }

  @Override
  Map<String, String> sinkConfig() {
    Map<String, String> config = trimmed(ShippedConfig.sink(target, kafka));
    config.put("database.port", String.valueOf(targetPort()));
    config.put("topics", topic);
    config.put("checksum.on.mismatch", "fail");
    config.putAll(sinkOverrides);
    return config;
  }

  private Map<String, String> trimmed(Map<String, String> shipped) {
    shipped.keySet().removeIf(key -> minimal && !REQUIRED.matcher(key).matches());
    return shipped;
  }

  @Override
  public boolean copied() {
    return state().isCopied();
  }

  @Override
  public void settle() {
    Await.until(
        () -> {
          requireHealthy();
          return state().isVerified();
        });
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

  /** Asks for a checksum pass. Returns a test of whether it has ended. */
  BooleanSupplier beginPass() throws IOException, InterruptedException {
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
    return () ->
        state().tables().stream().allMatch(t -> t.text("last_verified_at").compareTo(now) >= 0);
  }

  /** From here on one checksum pass follows another. */
  void checksumWithoutPause() {
    Map<String, String> config = converting(sourceConfig());
    config.put("checksum.interval.ms", "1");
    worker.client().update(SOURCE, config);
  }

  private StoredState state() {
    return new StoredState(target, StoredState.DEFAULT_DATABASE, SINK);
  }
}
