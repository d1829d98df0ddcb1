package dev.lockstep.common.kafka;

import static java.util.Objects.requireNonNull;

import dev.lockstep.common.Refusal;
import dev.lockstep.common.mysql.Problem;
import dev.lockstep.common.stream.TopicExtent;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.CreateTopicsOptions;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.KafkaFuture;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.AbstractConfig;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigDef.Importance;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.config.TopicConfig;
import org.apache.kafka.common.errors.AuthenticationException;
import org.apache.kafka.common.errors.AuthorizationException;
import org.apache.kafka.common.errors.InvalidConfigurationException;
import org.apache.kafka.common.errors.InvalidPartitionsException;
import org.apache.kafka.common.errors.InvalidReplicationFactorException;
import org.apache.kafka.common.errors.PolicyViolationException;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.errors.TopicExistsException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.jspecify.annotations.Nullable;

/** A connector's own admin client for topic checks. A transient error is an {@link IOException}. */
public final class KafkaAccess implements AutoCloseable {
  public static final String BOOTSTRAP_SERVERS = "kafka.bootstrap.servers";
  private static final Duration TIMEOUT = Duration.ofSeconds(8);

  private final Admin admin;
  private final String bootstrapServers;

  public KafkaAccess(Map<String, Object> clientConfig) {
    admin = Admin.create(clientConfig);
    bootstrapServers = String.valueOf(clientConfig.get("bootstrap.servers"));
  }

  public static ConfigDef define(ConfigDef definition) {
    return definition.define(
        BOOTSTRAP_SERVERS,
        ConfigDef.Type.STRING,
        ConfigDef.NO_DEFAULT_VALUE,
        new ConfigDef.NonEmptyString(),
        Importance.HIGH,
        "The brokers that hold the topic, for requests and topic checks. Every other `kafka.*` key"
            + " goes to these clients without its prefix, such as `kafka.security.protocol`.");
  }

  public static Map<String, Object> clientConfig(AbstractConfig config) {
    Map<String, Object> client = new HashMap<>(config.originalsWithPrefix("kafka."));
    client.put(
        "bootstrap.servers",
        Stream.of(config.getString(BOOTSTRAP_SERVERS).split(","))
            .map(String::strip)
            .filter(server -> !server.isEmpty())
            .distinct()
            .collect(Collectors.joining(",")));
    return client;
  }

  /** Waits until Kafka has a record that was sent to the topic. */
  public static RecordMetadata written(Future<RecordMetadata> sent, String topic)
      throws IOException, InterruptedException {
    try {
      return sent.get(10, TimeUnit.SECONDS);
    } catch (ExecutionException | TimeoutException e) {
      if (e.getCause() instanceof AuthorizationException
          || e.getCause() instanceof AuthenticationException) {
        throw new Refusal(
            "Could not write to topic '%s': %s. Let the kafka.* account write to it."
                .formatted(topic, e.getCause()));
      }
      throw new IOException("Could not write to topic '%s': %s".formatted(topic, e), e);
    }
  }

  /** Returns null if there is no such topic. */
  public @Nullable TopicExtent extent(String topic) throws IOException, InterruptedException {
    TopicDescription description = describe(topic);
    if (description == null) {
      return null;
    }
    return new TopicExtent(
        description.topicId().toString(),
        offset(topic, OffsetSpec.earliest()),
        offset(topic, OffsetSpec.latest()));
  }

  public String bootstrapServers() {
    return bootstrapServers;
  }

  public void createIfMissing(NewTopic topic) throws IOException, InterruptedException {
    create(topic, new CreateTopicsOptions());
  }

  /** Throws what {@link #createIfMissing} would, and creates nothing. */
  public void checkCreation(NewTopic topic) throws IOException, InterruptedException {
    create(topic, new CreateTopicsOptions().validateOnly(true));
  }

  private void create(NewTopic topic, CreateTopicsOptions options)
      throws IOException, InterruptedException {
    if (describe(topic.name()) == null) {
      get(admin.createTopics(List.of(topic), options).all(), "create", topic.name());
    }
  }

  public void alter(String topic, Map<String, String> settings)
      throws IOException, InterruptedException {
    List<AlterConfigOp> changes = new ArrayList<>();
    settings.forEach(
        (name, value) ->
            changes.add(new AlterConfigOp(new ConfigEntry(name, value), AlterConfigOp.OpType.SET)));
    ConfigResource resource = new ConfigResource(ConfigResource.Type.TOPIC, topic);
    get(
        admin.incrementalAlterConfigs(Map.of(resource, changes)).all(),
        "change the settings of",
        topic);
  }

  /** A topic that is missing is no error. */
  public void delete(String topic) throws IOException, InterruptedException {
    get(admin.deleteTopics(List.of(topic)).all(), "delete", topic);
  }

  /** The consumer groups that have a member on the topic now, as far as this account sees them. */
  @SuppressWarnings({"deprecation", "removal"}) // Its successor is missing in Kafka 3.
  public List<String> groupsReading(String topic) throws IOException, InterruptedException {
    String action = "find the readers of";
    List<String> groups =
        requireNonNull(get(admin.listConsumerGroups().all(), action, topic)).stream()
            .map(group -> group.groupId())
            .toList();
    TopicPartition partition = new TopicPartition(topic, 0);
    List<String> reading = new ArrayList<>();
    for (var group : admin.describeConsumerGroups(groups).describedGroups().entrySet()) {
      var description = get(group.getValue(), action, topic);
      if (description != null
          && description.members().stream()
              .anyMatch(member -> member.assignment().topicPartitions().contains(partition))) {
        reading.add(group.getKey());
      }
    }
    return reading;
  }

  /** The ids of the brokers that could hold the topic. */
  public List<Integer> brokers(String topic) throws IOException, InterruptedException {
    var nodes = get(admin.describeCluster().nodes(), "list the brokers for", topic);
    return nodes == null ? List.of() : nodes.stream().map(Node::id).sorted().toList();
  }

  /** What makes the topic unfit for a stream, reported on the given key. */
  public List<Problem> check(String topic, String key) throws IOException, InterruptedException {
    if (!setting(topic, TopicConfig.CLEANUP_POLICY_CONFIG).contains("compact")) {
      return List.of();
    }
    return List.of(
        new Problem(
            key,
            "Topic '%s' is compacted, and a stream needs every record. Run: kafka-configs.sh --bootstrap-server %s --alter --topic %s --add-config cleanup.policy=delete"
                .formatted(topic, bootstrapServers, topic)));
  }

  /** The topic's settings under which a broker's failure loses acknowledged records. */
  public List<String> durabilityRisks(String topic) throws IOException, InterruptedException {
    List<String> risks = new ArrayList<>();
    TopicDescription description = describe(topic);
    if (description != null && description.partitions().get(0).replicas().size() < 2) {
      risks.add("replication.factor=1");
    }
    if (setting(topic, TopicConfig.MIN_IN_SYNC_REPLICAS_CONFIG).equals("1")) {
      risks.add("min.insync.replicas=1");
    }
    if (setting(topic, TopicConfig.UNCLEAN_LEADER_ELECTION_ENABLE_CONFIG).equals("true")) {
      risks.add("unclean.leader.election.enable=true");
    }
    return risks;
  }

  /** Returns "" if the topic is missing. */
  public String setting(String topic, String name) throws IOException, InterruptedException {
    ConfigEntry entry = settings(topic).get(name);
    return entry == null ? "" : entry.value();
  }

  /** The settings that have a value, by name; none if the topic is missing. */
  public Map<String, ConfigEntry> settings(String topic) throws IOException, InterruptedException {
    ConfigResource resource = new ConfigResource(ConfigResource.Type.TOPIC, topic);
    var all = get(admin.describeConfigs(List.of(resource)).all(), "read the settings of", topic);
    var settings = all == null ? null : all.get(resource);
    return settings == null
        ? Map.of()
        : settings.entries().stream()
            .filter(entry -> entry.value() != null)
            .collect(Collectors.toMap(ConfigEntry::name, entry -> entry));
  }

  /** Returns null if there is no such topic. */
  public @Nullable TopicDescription describe(String topic)
      throws IOException, InterruptedException {
    var all = get(admin.describeTopics(List.of(topic)).allTopicNames(), "describe", topic);
    return all == null ? null : all.get(topic);
  }

  private long offset(String topic, OffsetSpec which) throws IOException, InterruptedException {
    TopicPartition partition = new TopicPartition(topic, 0);
    var found =
        get(
            admin.listOffsets(Map.of(partition, which)).partitionResult(partition),
            "list the offsets of",
            topic);
    if (found == null) {
      throw new IOException("Topic '%s' has no leader yet".formatted(topic));
    }
    return found.offset();
  }

  private <T> @Nullable T get(KafkaFuture<T> answer, String action, String topic)
      throws IOException, InterruptedException {
    String failed = "Could not %s topic '%s'".formatted(action, topic);
    try {
      return answer.get(TIMEOUT.toMillis(), TimeUnit.MILLISECONDS);
    } catch (TimeoutException e) {
      throw new IOException(
          "%s: Kafka did not answer at %s within %d s"
              .formatted(failed, bootstrapServers, TIMEOUT.toSeconds()),
          e);
    } catch (ExecutionException e) {
      Throwable cause = e.getCause();
      if (cause instanceof UnknownTopicOrPartitionException
          || cause instanceof TopicExistsException) {
        return null;
      } else if (cause instanceof RetriableException) {
        throw new IOException(failed + ": " + cause, e);
      }
      boolean unacceptable =
          cause instanceof PolicyViolationException
              || cause instanceof InvalidReplicationFactorException
              || cause instanceof InvalidPartitionsException
              // Kafka 4 derives its authentication and authorization errors from this class.
              || (cause != null && cause.getClass() == InvalidConfigurationException.class);
      throw new Refusal(
          "%s: %s. Check %s."
              .formatted(
                  failed,
                  cause,
                  unacceptable
                      ? "the source's topic.creation.* keys"
                      : "the kafka.* settings and that account's ACLs"));
    }
  }

  @Override
  public void close() {
    admin.close(Duration.ZERO);
  }
}
