package dev.lockstep.source.topic;

import dev.lockstep.common.config.Settings;
import dev.lockstep.common.mysql.Problem;
import dev.lockstep.common.stream.Request;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Pattern;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.common.config.TopicConfig;

/**
 * Reads {@code topic.creation.*} as Connect defines it. Connect applies those keys only to a topic
 * that is missing at the first send, and the source needs its topics before that. Connect has
 * checked the numbers and the patterns by the time a task starts.
 */
final class TopicCreation {
  static final String PREFIX = "topic.creation.";
  private static final String DEFAULT = "default";
  private static final String PARTITIONS = "partitions";
  private static final String REPLICAS = "replication.factor";
  private static final List<String> NO_TOPIC_SETTINGS =
      List.of("include", "exclude", PARTITIONS, REPLICAS);

  /**
   * The only settings that the requests topic shares with the stream's, since requests are small
   * and soon stale.
   */
  private static final List<String> DURABILITY =
      List.of(
          TopicConfig.MIN_IN_SYNC_REPLICAS_CONFIG,
          TopicConfig.UNCLEAN_LEADER_ELECTION_ENABLE_CONFIG);

  private final Map<String, String> config;
  private final String topic;

  TopicCreation(Map<String, String> config, String topic) {
    this.config = config;
    this.topic = topic;
  }

  boolean isUsed() {
    return config.keySet().stream().anyMatch(key -> key.startsWith(PREFIX));
  }

  NewTopic stream() {
    String group = groupOf(topic);
    return newTopic(topic, group, number(group, PARTITIONS, 1), settings(group));
  }

  NewTopic requests() {
    String name = Request.topicFor(topic);
    String group = groupOf(name);
    Map<String, String> settings = settings(group);
    if (group.equals(groupOf(topic))) {
      settings.keySet().retainAll(DURABILITY);
    }
    return newTopic(name, group, 1, settings);
  }

  /** The config key that gives the stream's topic this setting. */
  String keyOf(String setting) {
    return PREFIX + groupOf(topic) + '.' + setting;
  }

  List<Problem> problems() {
    String key = keyOf(TopicConfig.CLEANUP_POLICY_CONFIG);
    return config.getOrDefault(key, "").contains(TopicConfig.CLEANUP_POLICY_COMPACT)
        ? List.of(
            new Problem(
                key, "A stream needs every record, so it is never compacted. Set it to 'delete'."))
        : List.of();
  }

  private NewTopic newTopic(
      String name, String group, int partitions, Map<String, String> settings) {
    settings.put(TopicConfig.CLEANUP_POLICY_CONFIG, TopicConfig.CLEANUP_POLICY_DELETE);
    // -1 stands for the broker's default.
    return new NewTopic(
            name,
            Optional.of(partitions).filter(count -> count > 0),
            Optional.of((short) number(group, REPLICAS, -1)).filter(count -> count > 0))
        .configs(settings);
  }

  private String groupOf(String name) {
    return list("groups").stream()
        .filter(group -> !group.equals(DEFAULT))
        .filter(group -> matches(group + ".include", name) && !matches(group + ".exclude", name))
        .findFirst()
        .orElse(DEFAULT);
  }

  private boolean matches(String key, String name) {
    return Pattern.matches(String.join("|", list(key)), name);
  }

  private List<String> list(String key) {
    return Settings.entries(List.of(config.getOrDefault(PREFIX + key, "").split(",")));
  }

  /** A group takes these numbers from the default group, and nothing else. */
  private int number(String group, String name, int otherwise) {
    String typed =
        config.getOrDefault(PREFIX + group + '.' + name, config.get(PREFIX + DEFAULT + '.' + name));
    return typed == null ? otherwise : Integer.parseInt(typed.strip());
  }

  private Map<String, String> settings(String group) {
    String prefix = PREFIX + group + '.';
    Map<String, String> settings = new TreeMap<>();
    config.forEach(
        (key, value) -> {
          if (key.startsWith(prefix)) {
            settings.put(key.substring(prefix.length()), value.strip());
          }
        });
    NO_TOPIC_SETTINGS.forEach(settings::remove);
    return settings;
  }
}
