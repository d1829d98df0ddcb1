package dev.lockstep.sink.transform;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.lockstep.common.table.TableId;
import dev.lockstep.common.value.Sha256;
import org.apache.kafka.common.config.ConfigException;
import org.jspecify.annotations.Nullable;

/** Topic names that Kafka allows. A name that had to change ends in a hash, to stay distinct. */
final class TopicNames {
  private static final int LONGEST = 249;
  private static final int HASH_DIGITS = 8;

  private TopicNames() {}

  static void check(String key, @Nullable Object pattern) {
    if (!(pattern instanceof String text)
        || !text.matches("(?!\\.\\.?$)([A-Za-z0-9._-]|\\$\\{(topic|database|table)})+")) {
      throw new ConfigException(
          key, pattern, "Use letters, digits, '.', '_', '-', ${topic}, ${database} and ${table}.");
    }
  }

  static String of(String pattern, String topic, TableId table) {
    String name =
        pattern
            .replace("${topic}", topic)
            .replace("${database}", legal(table.database()))
            .replace("${table}", legal(table.name()));
    return name.length() <= LONGEST
        ? name
        : name.substring(0, LONGEST - 1 - HASH_DIGITS) + suffix(name);
  }

  /** Dots are replaced too, since a dot separates the database from the table. */
  private static String legal(String name) {
    String scrubbed = name.replaceAll("[^A-Za-z0-9_-]", "_");
    return scrubbed.equals(name) ? name : scrubbed + suffix(name);
  }

  private static String suffix(String name) {
    return "_" + Sha256.hex(name.getBytes(UTF_8)).substring(0, HASH_DIGITS);
  }
}
