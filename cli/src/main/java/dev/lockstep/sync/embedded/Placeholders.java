package dev.lockstep.sync.embedded;

import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.kafka.common.config.ConfigData;
import org.apache.kafka.common.config.provider.ConfigProvider;

/**
 * The values that are kept out of stored configs: passwords, and this run's address and login for
 * Kafka. They live only in this process's memory. They are static because the worker creates its
 * config providers itself.
 */
public final class Placeholders implements ConfigProvider {
  static final String PROVIDER = "sync";

  private static final Map<String, String> VALUES = new ConcurrentHashMap<>();

  /** Returns the placeholder that stands for the value. It depends on the name alone. */
  public static String define(String name, String value) {
    String placeholder = of(name);
    VALUES.put(placeholder, value);
    return placeholder;
  }

  /** Returns whether one of these placeholders stands for the value now. Another value stays. */
  public static boolean defineIfFree(String placeholder, String value) {
    return placeholder.startsWith("${" + PROVIDER + ":")
        && VALUES.computeIfAbsent(placeholder, free -> value).equals(value);
  }

  /** The name is encoded, since a colon or a brace would end it. */
  static String of(String name) {
    return placeholder(URLEncoder.encode(name, StandardCharsets.UTF_8).replace("%40", "@"));
  }

  private static String placeholder(String key) {
    return "${" + PROVIDER + ":" + key + "}";
  }

  /** Each value, by its placeholder. */
  static Map<String, String> values() {
    return Map.copyOf(VALUES);
  }

  @Override
  public ConfigData get(String path, Set<String> keys) {
    Map<String, String> found = new HashMap<>();
    for (String key : keys) {
      String value = VALUES.get(placeholder(key));
      if (value != null) {
        found.put(key, value);
      }
    }
    return new ConfigData(found);
  }

  @Override
  public ConfigData get(String path) {
    return new ConfigData(Map.of());
  }

  @Override
  public void configure(Map<String, ?> settings) {}

  @Override
  public void close() {}
}
