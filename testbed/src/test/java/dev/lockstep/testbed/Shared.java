package dev.lockstep.testbed;

import dev.lockstep.testbed.kafka.ConnectWorker;
import dev.lockstep.testbed.kafka.KafkaBroker;
import dev.lockstep.testbed.kafka.SchemaRegistry;
import dev.lockstep.testbed.monitoring.Exporter;
import dev.lockstep.testbed.server.MySqlServer;
import java.util.Map;

/**
 * Servers that start on first use and end with the test JVM. A test that kills or reconfigures a
 * server starts one of its own.
 */
public final class Shared {
  private static final Exporter EXPORTER = new Exporter();

  private static MySqlServer source;
  private static MySqlServer target;
  private static KafkaBroker kafka;
  private static ConnectWorker worker;
  private static SchemaRegistry registry;

  private Shared() {}

  public static synchronized MySqlServer source() {
    if (source == null) {
      source = closedAtExit(MySqlServer.start());
    }
    return source;
  }

  /** Its defaults differ from the source's, so that nothing can lean on them. */
  public static synchronized MySqlServer target() {
    if (target == null) {
      target =
          closedAtExit(
              MySqlServer.startVersion(
                  System.getProperty("mysql.target.version", System.getProperty("mysql.version")),
                  "--default-time-zone=-09:30",
                  "--character-set-server=latin1",
                  "--collation-server=latin1_swedish_ci",
                  "--sql-mode=ANSI_QUOTES,NO_BACKSLASH_ESCAPES,PIPES_AS_CONCAT,NO_ZERO_DATE,"
                      + "NO_ZERO_IN_DATE,PAD_CHAR_TO_FULL_LENGTH"));
    }
    return target;
  }

  public static synchronized KafkaBroker kafka() {
    if (kafka == null) {
      kafka = closedAtExit(KafkaBroker.start());
    }
    return kafka;
  }

  public static synchronized ConnectWorker worker() {
    if (worker == null) {
      worker =
          closedAtExit(
              ConnectWorker.start(
                  kafka(),
                  Map.of(
                      "offset.flush.interval.ms",
                      "500",
                      "config.providers",
                      "file",
                      "config.providers.file.class",
                      "org.apache.kafka.common.config.provider.FileConfigProvider"),
                  EXPORTER.agentFlag()));
    }
    return worker;
  }

  /** The agent in {@link #worker}. */
  public static Exporter exporter() {
    return EXPORTER;
  }

  public static synchronized SchemaRegistry registry() {
    if (registry == null) {
      registry = closedAtExit(SchemaRegistry.start());
    }
    return registry;
  }

  private static <T extends AutoCloseable> T closedAtExit(T server) {
    Runnable close =
        () -> {
          try {
            server.close();
          } catch (Exception e) {
            throw new IllegalStateException(e);
          }
        };
    Runtime.getRuntime().addShutdownHook(new Thread(close));
    return server;
  }
}
