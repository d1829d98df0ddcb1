package dev.lockstep.publish.kafka;

import dev.lockstep.common.config.Preflight;
import dev.lockstep.common.kafka.KafkaAccess;
import dev.lockstep.common.kafka.RequestSender;
import dev.lockstep.common.mysql.Problem;
import dev.lockstep.common.position.Position;
import dev.lockstep.common.sequence.StreamReader;
import dev.lockstep.common.stream.Request;
import dev.lockstep.common.stream.TopicExtent;
import dev.lockstep.publish.config.PublishConfig;
import dev.lockstep.publish.events.PublishMetrics;
import dev.lockstep.publish.events.Publisher;
import dev.lockstep.publish.offset.PublishOffset;
import dev.lockstep.publish.read.Bookmark;
import dev.lockstep.publish.read.WholeUnits;
import dev.lockstep.publish.tables.TableHistory;
import java.io.IOException;
import java.time.InstantSource;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.common.utils.Utils;
import org.apache.kafka.connect.source.SourceRecord;
import org.jspecify.annotations.Nullable;

/**
 * A {@link Publisher} with its Kafka clients. After an {@link IOException} it is of no more use.
 */
public final class KafkaPublisher implements AutoCloseable {
  private static final long MAX_HELD_BYTES = 16 << 20;
  private static final long REQUEST_MILLIS = 250;
  private static final long TOPIC_CHECK_MILLIS = 2_000;

  private final PublishConfig config;
  private final PublishMetrics metrics;
  private final Deque<AutoCloseable> clients = new ArrayDeque<>();
  private final KafkaAccess kafka;
  private final RequestSender requests;
  private final Publisher publisher;
  private final KafkaCursor cursor;
  private final HistoryTopic history;
  private long lastRequest;
  private long lastTopicCheck;

  /** {@code stored} is null for a publisher that has published nothing. */
  public KafkaPublisher(
      PublishConfig config, @Nullable PublishOffset stored, PublishMetrics metrics)
      throws IOException, InterruptedException {
    this.config = config;
    this.metrics = metrics;
    try {
      this.kafka = owned(new KafkaAccess(KafkaAccess.clientConfig(config)));
      this.requests = owned(new RequestSender(KafkaAccess.clientConfig(config), config.topic()));
      this.cursor = owned(new KafkaCursor(config));
      this.history = owned(new HistoryTopic(config, kafka));
      this.publisher = open(stored == null ? firstOffset() : stored);
    } catch (IOException | InterruptedException | RuntimeException e) {
      close();
      throw e;
    }
  }

  private <T extends AutoCloseable> T owned(T client) {
    clients.push(client);
    return client;
  }

  /** What makes the stream's topic or the publishers' own unfit. A missing topic is no problem. */
  public static List<Problem> checkTopics(KafkaAccess kafka, PublishConfig config)
      throws IOException, InterruptedException {
    List<Problem> problems = new ArrayList<>(kafka.check(config.topic(), PublishConfig.TOPIC));
    problems.addAll(HistoryTopic.check(kafka, config.historyTopic()));
    return problems;
  }

  /** Where a successor goes on, as long as no {@link #poll} has failed. */
  public PublishOffset offset() {
    return publisher.offset();
  }

  public List<SourceRecord> poll() throws IOException, InterruptedException {
    long now = System.currentTimeMillis();
    if (now - lastTopicCheck > TOPIC_CHECK_MILLIS) {
      lastTopicCheck = now;
      TopicExtent extent = requireRecords(offset().topicId(), publisher.bookmark());
      metrics.backlogRecords().set(extent.end() - publisher.bookmark().offset());
      metrics.topicMarginRecords().set(offset().bookmark().offset() - extent.start());
    }
    if (now - lastRequest > REQUEST_MILLIS) {
      lastRequest = now;
      Request request = publisher.request();
      if (request != null) {
        requests.send(request);
      }
    }
    return publisher.poll();
  }

  /** Whether all whole units before this offset have had their events. */
  boolean hasReached(long offset) {
    return publisher.isIdle() && cursor.hasReached(offset);
  }

  @Nullable Position position() {
    return publisher.bookmark().sequencer().position();
  }

  /** All that is known of the tables and the column lists now. */
  List<TableHistory.Entry> state() throws IOException {
    TableHistory.Range range = publisher.saveTables();
    return range == null ? List.of() : history.read(range);
  }

  private PublishOffset firstOffset() throws IOException, InterruptedException {
    TopicExtent extent = StreamReader.requireTopic(config.topic(), kafka.extent(config.topic()));
    return PublishOffset.at(extent.topicId(), config.startsAtEnd() ? extent.end() : extent.start());
  }

  private Publisher open(PublishOffset from) throws IOException, InterruptedException {
    long end = requireRecords(from.topicId(), from.bookmark()).end();
    TopicDescription stream = kafka.describe(config.topic());
    if (stream != null) {
      kafka.createIfMissing(HistoryTopic.describe(config.historyTopic(), stream));
    }
    Preflight.require(checkTopics(kafka, config));
    InstantSource clock = InstantSource.system();

    KafkaCursor ahead = owned(new KafkaCursor(config));

    WholeUnits units =
        new WholeUnits(cursor, from.bookmark(), MAX_HELD_BYTES, config.gapWaitMillis(), clock);
    return new Publisher(config, from, units, ahead, end, history, metrics, clock);
  }

  private TopicExtent requireRecords(String topicId, Bookmark from)
      throws IOException, InterruptedException {
    return StreamReader.requireRecords(
        config.topic(), kafka.extent(config.topic()), topicId, from.offset(), from.sequencer());
  }

  @Override
  public void close() {
    clients.forEach(client -> Utils.closeQuietly(client, "a Kafka client"));
  }
}
