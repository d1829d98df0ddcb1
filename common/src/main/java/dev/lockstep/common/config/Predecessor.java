package dev.lockstep.common.config;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.common.config.ConfigDef;
import org.jspecify.annotations.Nullable;

/**
 * The source of the former primary, as the config of the source that has taken its place notes it.
 * A follower that was left on the old topic finds its way by these keys.
 *
 * @param topicId tells the old topic from a later one of the same name
 * @param moves how many moves have led to the new source, which tells its predecessor from its
 *     successor once names are used again
 * @param position how far the new primary has the old stream's transactions
 * @param ahead whether the old topic holds commits beyond that, perhaps their only copy
 * @param rename the new primary's names of the databases, as in {@code database.rename}; null if
 *     tables have other names too
 * @param doubts those of the old source, by the new primary's names; empty if it had none
 */
public record Predecessor(
    String name,
    String topic,
    String topicId,
    int moves,
    String position,
    boolean ahead,
    @Nullable String rename,
    String doubts) {
  public static final String PREFIX = "predecessor.";

  public static ConfigDef define(ConfigDef definition) {
    for (String key :
        List.of("name", "topic", "topic.id", "position", "ahead", "rename", "doubts")) {
      definition.defineInternal(PREFIX + key, ConfigDef.Type.STRING, "", ConfigDef.Importance.LOW);
    }
    return definition.defineInternal(
        PREFIX + "moves", ConfigDef.Type.INT, 0, ConfigDef.Importance.LOW);
  }

  public static Optional<Predecessor> in(Map<String, String> config) {
    return Optional.ofNullable(config.get(PREFIX + "topic"))
        .map(
            topic ->
                new Predecessor(
                    config.getOrDefault(PREFIX + "name", ""),
                    topic,
                    config.getOrDefault(PREFIX + "topic.id", ""),
                    movesOf(config),
                    config.getOrDefault(PREFIX + "position", ""),
                    Boolean.parseBoolean(config.get(PREFIX + "ahead")),
                    config.get(PREFIX + "rename"),
                    config.getOrDefault(PREFIX + "doubts", "")));
  }

  /** It is 0 for a source that has no predecessor. */
  public static int movesOf(Map<String, String> config) {
    return Integer.parseInt(config.getOrDefault(PREFIX + "moves", "0").strip());
  }

  public Map<String, String> settings() {
    Map<String, String> settings = new HashMap<>();
    settings.put(PREFIX + "name", name);
    settings.put(PREFIX + "topic", topic);
    settings.put(PREFIX + "topic.id", topicId);
    settings.put(PREFIX + "moves", Integer.toString(moves));
    settings.put(PREFIX + "position", position);
    settings.put(PREFIX + "ahead", Boolean.toString(ahead));
    settings.put(PREFIX + "doubts", doubts);
    if (rename != null) {
      settings.put(PREFIX + "rename", rename);
    }
    return settings;
  }
}
