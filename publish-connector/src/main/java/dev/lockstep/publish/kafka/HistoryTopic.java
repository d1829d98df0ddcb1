package dev.lockstep.publish.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.lockstep.common.Refusal;
import dev.lockstep.common.kafka.KafkaAccess;
import dev.lockstep.common.kafka.PartitionReader;
import dev.lockstep.common.mysql.Problem;
import dev.lockstep.common.sequence.CannotResume;
import dev.lockstep.common.sequence.StreamReader;
import dev.lockstep.common.stream.TopicExtent;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.wire.Json;
import dev.lockstep.common.wire.NewerFormat;
import dev.lockstep.publish.config.PublishConfig;
import dev.lockstep.publish.tables.TableHistory;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import java.util.concurrent.Future;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.config.TopicConfig;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The tables' history, in a topic that a stream's publishers share. A record's key is its writer.
 */
final class HistoryTopic implements TableHistory, AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(HistoryTopic.class);
  private static final Duration PATIENCE = Duration.ofSeconds(30);

  /** A restart needs records of any age, and all the records of one task share a key. */
  private static final Map<String, String> KEEPS_ALL =
      Map.of(
          TopicConfig.CLEANUP_POLICY_CONFIG, TopicConfig.CLEANUP_POLICY_DELETE,
          TopicConfig.RETENTION_MS_CONFIG, "-1",
          TopicConfig.RETENTION_BYTES_CONFIG, "-1");

  private final Map<String, Object> clientConfig;
  private final String topic;
  private final String writer;
  private final Pattern ownWriters;
  private final KafkaAccess kafka;
  private final KafkaProducer<byte[], byte[]> producer;

  HistoryTopic(PublishConfig config, KafkaAccess kafka) {
    this.kafka = kafka;
    ownWriters = Pattern.compile(Pattern.quote(config.name()) + "/[^/]+");
    clientConfig = KafkaAccess.clientConfig(config);
    topic = config.historyTopic();
    writer = config.name() + '/' + UUID.randomUUID();
    Map<String, Object> sending = new HashMap<>(clientConfig);
    sending.putIfAbsent("max.block.ms", "5000");
    sending.putIfAbsent("compression.type", "gzip");
    sending.put("acks", "all");
    sending.put("enable.idempotence", "true");
    sending.put("linger.ms", "0");
    producer = new KafkaProducer<>(sending, new ByteArraySerializer(), new ByteArraySerializer());
  }

  /** The topic keeps its records for ever, on as many brokers as the stream. */
  static NewTopic describe(String name, TopicDescription stream) {
    return new NewTopic(name, 1, (short) stream.partitions().get(0).replicas().size())
        .configs(KEEPS_ALL);
  }

  /** What would make an existing topic lose records. */
  static List<Problem> check(KafkaAccess kafka, String name)
      throws IOException, InterruptedException {
    Map<String, String> actual = new HashMap<>(KEEPS_ALL);
    try {
      kafka.settings(name).forEach((key, setting) -> actual.replace(key, setting.value()));
    } catch (Refusal e) {
      // Publishing needs no such right, and a restart that misses a record is refused anyway.
      LOG.warn(
          "The settings of topic '{}' cannot be read. Grant DescribeConfigs on it, or see to it"
              + " that it has {}.",
          name,
          listed(KEEPS_ALL.keySet().stream().sorted().toList(), KEEPS_ALL));
    }
    List<String> wrong =
        KEEPS_ALL.keySet().stream()
            .filter(key -> !Objects.equals(actual.get(key), KEEPS_ALL.get(key)))
            .sorted()
            .toList();
    if (wrong.isEmpty()) {
      return List.of();
    }
    return List.of(
        new Problem(
            PublishConfig.TOPIC,
            "Topic '%s' has %s, so it would lose records that a publisher needs in order to restart. Run: kafka-configs.sh --bootstrap-server %s --alter --topic %s --add-config %s"
                .formatted(
                    name,
                    listed(wrong, actual),
                    kafka.bootstrapServers(),
                    name,
                    listed(wrong, KEEPS_ALL))));
  }

  private static String listed(List<String> keys, Map<String, String> values) {
    return keys.stream().map(key -> key + '=' + values.get(key)).collect(Collectors.joining(","));
  }

  @Override
  public List<TableHistory.Entry> read(TableHistory.Range range) throws IOException {
    byte[] key = range.writer().getBytes(UTF_8);
    Map<@Nullable TableId, TableHistory.Entry> entries = new HashMap<>();
    try (PartitionReader reader = new PartitionReader(clientConfig, topic)) {
      reader.seek(range.first());
      while (true) {
        ConsumerRecord<byte[], byte[]> record = next(reader, range.last());
        boolean own = Arrays.equals(record.key(), key);
        if (own) {
          TableHistory.Entry entry = entry(record);
          entries.put(entry.table(), entry);
        }
        if (record.offset() > range.last()
            || (!own && (entries.isEmpty() || record.offset() == range.last()))) {
          throw damaged(record, "it is not the one that was written there");
        } else if (record.offset() == range.last()) {
          return List.copyOf(entries.values());
        }
      }
    }
  }

  @Override
  public List<TableHistory.Entry> readAll() throws IOException, InterruptedException {
    TopicExtent extent = StreamReader.requireTopic(topic, kafka.extent(topic));
    Map<@Nullable TableId, TableHistory.Entry> entries = new HashMap<>();
    try (PartitionReader reader = new PartitionReader(clientConfig, topic)) {
      reader.seek(extent.start());
      for (long next = extent.start(); next < extent.end(); ) {
        ConsumerRecord<byte[], byte[]> record = next(reader, extent.end() - 1);
        if (record.key() != null && ownWriters.matcher(new String(record.key(), UTF_8)).matches()) {
          TableHistory.Entry entry = entry(record);
          entries.put(entry.table(), entry);
        }
        next = record.offset() + 1;
      }
    }
    return List.copyOf(entries.values());
  }

  private ConsumerRecord<byte[], byte[]> next(PartitionReader reader, long last)
      throws IOException {
    ConsumerRecord<byte[], byte[]> record = KafkaCursor.next(reader, PATIENCE);
    if (record == null) {
      throw new IOException("Could not read topic '%s' up to offset %d".formatted(topic, last));
    }
    return record;
  }

  private TableHistory.Entry entry(ConsumerRecord<byte[], byte[]> record) {
    try {
      TableHistory.Entry entry =
          Json.read(new String(record.value(), UTF_8), TableHistory.Entry.class);
      NewerFormat.requireAtMost(VERSION, entry.v());
      return entry;
    } catch (NewerFormat e) {
      throw e.refusal("Offset %d of topic '%s'".formatted(record.offset(), topic));
    } catch (IllegalArgumentException e) {
      throw damaged(record, String.valueOf(e.getMessage()));
    }
  }

  private Refusal damaged(ConsumerRecord<byte[], byte[]> record, String why) {
    return CannotResume.inStream(
        "The tables' definitions cannot be read from the record at offset %d of topic '%s': %s. That topic must keep all its records."
            .formatted(record.offset(), topic, why));
  }

  @Override
  public TableHistory.Range append(
      TableHistory.@Nullable Range range, List<TableHistory.Entry> entries) throws IOException {
    List<Future<RecordMetadata>> sent = new ArrayList<>();
    for (TableHistory.Entry entry : entries) {
      sent.add(
          producer.send(
              new ProducerRecord<>(
                  topic, 0, writer.getBytes(UTF_8), Json.write(entry).getBytes(UTF_8))));
    }
    long first = range == null ? offsetOf(sent.get(0)) : range.first();
    long last = first;
    for (Future<RecordMetadata> record : sent) {
      last = offsetOf(record);
    }
    return new TableHistory.Range(writer, first, last);
  }

  private long offsetOf(Future<RecordMetadata> sent) throws IOException {
    try {
      return KafkaAccess.written(sent, topic).offset();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException();
    }
  }

  @Override
  public void close() {
    producer.close(Duration.ZERO);
  }
}
