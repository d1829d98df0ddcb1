package dev.lockstep.testbed.kafka;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.lockstep.testbed.process.Directories;
import dev.lockstep.testbed.process.Ports;
import dev.lockstep.testbed.server.Account;
import dev.lockstep.testbed.server.MySqlServer;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Properties;

/** The files in {@code config/}, pointed at the testbed's servers. Each map is the caller's own. */
public final class ShippedConfig {
  private ShippedConfig() {}

  public static Map<String, String> source(MySqlServer server, KafkaBroker kafka) {
    return connector("source.json", server, Account.SOURCE, kafka);
  }

  public static Map<String, String> sink(MySqlServer server, KafkaBroker kafka) {
    return connector("sink.json", server, Account.SINK, kafka);
  }

  public static Map<String, String> publisher(KafkaBroker kafka) {
    return connector("publish.json", kafka);
  }

  static Map<String, String> worker(KafkaBroker kafka) {
    Properties properties = new Properties();
    try (InputStream in = Files.newInputStream(file("connect-distributed.properties"))) {
      properties.load(in);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    Map<String, String> config = new LinkedHashMap<>();
    properties.forEach((key, value) -> config.put(key.toString(), value.toString()));
    config.put("bootstrap.servers", kafka.bootstrap());
    return config;
  }

  private static Map<String, String> connector(String name, KafkaBroker kafka) {
    Map<String, String> config = new LinkedHashMap<>();
    try {
      new ObjectMapper()
          .readTree(file(name).toFile())
          .path("config")
          .forEachEntry((key, value) -> config.put(key, value.asText()));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    config.put("kafka.bootstrap.servers", kafka.bootstrap());
    return config;
  }

  private static Map<String, String> connector(
      String name, MySqlServer server, Account account, KafkaBroker kafka) {
    Map<String, String> config = connector(name, kafka);
    config.put("database.hostname", Ports.HOST);
    config.put("database.port", Integer.toString(server.port()));
    config.put("database.user", account.user());
    config.put("database.password", account.password());
    return config;
  }

  private static Path file(String name) {
    return Directories.project().resolve("config").resolve(name);
  }
}
