package dev.lockstep.source.topic;

import static org.apache.kafka.common.config.TopicConfig.MAX_MESSAGE_BYTES_CONFIG;
import static org.apache.kafka.common.config.TopicConfig.RETENTION_BYTES_CONFIG;
import static org.apache.kafka.common.config.TopicConfig.RETENTION_MS_CONFIG;

import dev.lockstep.common.Refusal;
import dev.lockstep.common.config.Preflight;
import dev.lockstep.common.kafka.KafkaAccess;
import dev.lockstep.common.mysql.Problem;
import dev.lockstep.common.stream.TopicExtent;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.common.Node;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A stream's topic and its requests topic, as the source's config wants them. */
public final class StreamTopics {
  private static final Logger LOG = LoggerFactory.getLogger(StreamTopics.class);
  private static final String TOPIC = "topic";

  /** The broker's default, for a topic that is not there yet. */
  private static final long MAX_MESSAGE_BYTES = 1_048_588;

  /** What a run needs to know of the stream's topic. */
  public record Prepared(long end, int maxRecordBytes) {}

  private final KafkaAccess kafka;
  private final Map<String, String> config;
  private final String topic;
  private final TopicCreation creation;

  public StreamTopics(KafkaAccess kafka, Map<String, String> config, String topic) {
    this.kafka = kafka;
    this.config = config;
    this.topic = topic;
    this.creation = new TopicCreation(config, topic);
  }

  /** Checks the topics and their settings without creating or altering anything. */
  public List<Problem> validate() throws IOException, InterruptedException {
    List<Problem> problems = new ArrayList<>(kafka.check(topic, TOPIC));
    problems.addAll(creation.problems());
    NewTopic stream;
    NewTopic requests;
    try {
      stream = creation.stream();
      requests = creation.requests();
    } catch (IllegalArgumentException e) {
      // Connect reports a malformed number or pattern on its key.
      return problems;
    }
    if (creation.isUsed()) {
      try {
        kafka.checkCreation(stream);
        kafka.checkCreation(requests);
      } catch (Refusal e) {
        problems.add(new Problem(TOPIC, String.valueOf(e.getMessage())));
      }
    }
    ConfigEntry limit = kafka.settings(topic).get(MAX_MESSAGE_BYTES_CONFIG);
    String wanted = stream.configs().get(MAX_MESSAGE_BYTES_CONFIG);
    boolean takesWanted =
        wanted != null && (limit == null || (isBrokerDefault(limit) && isUnwritten()));
    String bytes = takesWanted ? wanted : limit == null ? null : limit.value();
    problems.addAll(
        SizeLimits.of(SizeLimits.bytes(bytes, MAX_MESSAGE_BYTES), config)
            .problems(takesWanted ? creation.keyOf(MAX_MESSAGE_BYTES_CONFIG) : TOPIC));
    return problems;
  }

  public boolean isUnwritten() throws IOException, InterruptedException {
    TopicExtent extent = kafka.extent(topic);
    return extent == null || extent.end() == 0;
  }

  /** Creates the topics that are missing, and logs what an operator should know of them. */
  public Prepared prepare() throws IOException, InterruptedException {
    Preflight.require(creation.problems());
    kafka.createIfMissing(creation.stream());
    kafka.createIfMissing(creation.requests());
    TopicExtent extent = kafka.extent(topic);
    if (extent == null) {
      throw notThereYet(topic);
    }
    boolean unwritten = extent.end() == 0;
    Map<String, String> settings = align(creation.stream(), unwritten);
    Preflight.require(kafka.check(topic, TOPIC));
    if (creation.isUsed()) {
      try {
        align(creation.requests(), unwritten);
      } catch (Refusal e) {
        LOG.warn(
            "The requests topic may lack the settings of topic.creation.*. {}", e.getMessage());
      }
    }
    SizeLimits limits =
        SizeLimits.of(
            SizeLimits.bytes(settings.get(MAX_MESSAGE_BYTES_CONFIG), MAX_MESSAGE_BYTES), config);
    Preflight.require(limits.problems(TOPIC));
    String millis = settings.get(RETENTION_MS_CONFIG);
    String bytes = settings.get(RETENTION_BYTES_CONFIG);
    if (millis != null && bytes != null) {
      LOG.info("{}", advice(topic).retention(Long.parseLong(millis), Long.parseLong(bytes)));
    }
    return new Prepared(extent.end(), limits.maxRecordBytes());
  }

  /**
   * Applies the wanted settings to an existing topic, which a sink's clients may have auto-created
   * with the broker's defaults. Defaults are replaced only while the stream is {@code unwritten},
   * since a shorter retention deletes records. A setting made on the topic itself always stays.
   *
   * @return the settings that the topic has afterwards
   */
  private Map<String, String> align(NewTopic wanted, boolean unwritten)
      throws IOException, InterruptedException {
    String name = wanted.name();
    Map<String, ConfigEntry> entries = kafka.settings(name);
    TopicDescription description = kafka.describe(name);
    if (entries.isEmpty() || description == null) {
      throw notThereYet(name);
    }
    Map<String, String> actual = new TreeMap<>();
    entries.forEach((key, entry) -> actual.put(key, entry.value()));
    Map<String, String> differing = new TreeMap<>(wanted.configs());
    differing.entrySet().removeIf(e -> e.getValue().equalsIgnoreCase(actual.get(e.getKey())));
    Map<String, String> unset = new TreeMap<>(differing);
    unset.keySet().removeIf(key -> entries.containsKey(key) && !isBrokerDefault(entries.get(key)));
    if (unwritten && !unset.isEmpty()) {
      try {
        kafka.alter(name, unset);
        LOG.info("Topic '{}' was there already, and now has {}", name, unset);
        actual.putAll(unset);
        differing.keySet().removeAll(unset.keySet());
      } catch (Refusal e) {
        LOG.warn("{}", e.getMessage());
      }
    }
    if (!differing.isEmpty()) {
      warn(
          name,
          differing.keySet().stream().map(key -> key + '=' + actual.get(key)).toList()
              + ". Mind that a shorter retention deletes records",
          advice(name).alterSettings(differing));
    }
    warnOfLayout(wanted, description);
    return actual;
  }

  private void warnOfLayout(NewTopic wanted, TopicDescription actual)
      throws IOException, InterruptedException {
    String name = wanted.name();
    List<Integer> replicas = actual.partitions().get(0).replicas().stream().map(Node::id).toList();
    if (wanted.replicationFactor() > 0 && wanted.replicationFactor() != replicas.size()) {
      warn(
          name,
          "a replication factor of " + replicas.size(),
          advice(name).reassign(replicas, kafka.brokers(name), wanted.replicationFactor()));
    }
    if (wanted.numPartitions() > actual.partitions().size()) {
      warn(
          name,
          "fewer partitions, which does no harm since only partition 0 is used",
          advice(name).addPartitions(wanted.numPartitions()));
    }
  }

  private static void warn(String topic, String actual, String command) {
    LOG.warn(
        "Topic '{}' was there already and differs from topic.creation.*: it has {}. Change those"
            + " keys, or run: {}",
        topic,
        actual,
        command);
  }

  private static boolean isBrokerDefault(ConfigEntry entry) {
    return entry.source() != ConfigEntry.ConfigSource.DYNAMIC_TOPIC_CONFIG;
  }

  private TopicAdvice advice(String name) {
    return new TopicAdvice(kafka.bootstrapServers(), name);
  }

  private static IOException notThereYet(String name) {
    return new IOException("Topic '%s' is not there yet".formatted(name));
  }
}
