package dev.lockstep.source.snapshot;

import dev.lockstep.common.stream.Message;
import dev.lockstep.common.stream.Request;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.wire.Json;
import dev.lockstep.source.emit.Stage;
import dev.lockstep.source.emit.StreamLock;
import dev.lockstep.source.plan.TableScan;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Reads the requests topic, and schedules what is not under way or answered already. */
public final class RequestListener {
  private static final Logger LOG = LoggerFactory.getLogger(RequestListener.class);

  private final Map<String, Object> clientConfig;
  private final TopicPartition partition;
  private final Stage stage;

  public RequestListener(Map<String, Object> clientConfig, String streamTopic, Stage stage) {
    this.clientConfig = new HashMap<>(clientConfig);
    this.clientConfig.remove("group.id");
    this.clientConfig.put("enable.auto.commit", "false");
    this.clientConfig.put("auto.offset.reset", "latest");
    this.partition = new TopicPartition(Request.topicFor(streamTopic), 0);
    this.stage = stage;
  }

  public void run() throws InterruptedException {
    KafkaConsumer<byte[], byte[]> consumer =
        new KafkaConsumer<>(clientConfig, new ByteArrayDeserializer(), new ByteArrayDeserializer());
    try {
      consumer.assign(List.of(partition));
      while (true) {
        for (ConsumerRecord<byte[], byte[]> record : consumer.poll(Duration.ofSeconds(10))) {
          stage.tables().awaitAnnounced();
          handle(record);
        }
      }
    } finally {
      // A consumer does not close on this thread, which is interrupted until it has ended.
      Thread closer = new Thread(consumer::close, Thread.currentThread().getName() + "-close");
      closer.setDaemon(true);
      closer.start();
    }
  }

  private void handle(ConsumerRecord<byte[], byte[]> record) throws InterruptedException {
    try {
      byte[] value = Objects.requireNonNullElse(record.value(), new byte[0]);
      Request request = Json.read(new String(value, StandardCharsets.UTF_8), Request.class);
      if (request.v() != Request.VERSION) {
        throw new IllegalArgumentException("it has format version " + request.v());
      }
      serve(request);
    } catch (IllegalArgumentException e) {
      LOG.warn("Passing over offset {} of {}: {}", record.offset(), partition, e.getMessage());
    }
  }

  private void serve(Request request) throws InterruptedException {
    boolean operator = request.offset() == Request.OPERATOR;
    if (request.catalog()
        && (operator || stage.deduplicator().shouldServeCatalog(request.offset()))) {
      stage.tables().wantCatalog();
    }
    // All are judged before any is added, since one request may name several ranges of a table.
    List<TableScan> scans = new ArrayList<>();
    for (Request.Need need : request.needs()) {
      List<TableId> tables =
          need.table() == null ? stage.tables().inCopyOrder() : List.of(need.table());
      if (need.kind() == Request.Kind.RECOPY) {
        recopy(tables, request.connector());
        continue;
      }
      TableScan.Kind kind =
          need.kind() == Request.Kind.CHECKSUM ? TableScan.Kind.CHECKSUM : TableScan.Kind.COPY;
      TableScan.Purpose purpose =
          need.kind() == Request.Kind.REPAIR ? TableScan.Purpose.REPAIR : TableScan.Purpose.REQUEST;
      for (TableId table : tables) {
        if (stage.tables().mayExist(table)
            && (operator
                || (!stage.scheduler().plans(table, kind)
                    && stage.deduplicator().shouldServe(table, kind, request.offset())))) {
          LOG.info(
              "{} of {} for {}",
              need.kind(),
              table,
              operator ? "an operator" : request.connector());
          scans.add(new TableScan(table, kind, purpose, need.keys(), need.keyShape()));
        }
      }
    }
    scans.forEach(stage.scheduler()::add);
  }

  private void recopy(List<TableId> tables, @Nullable String connector)
      throws InterruptedException {
    try (StreamLock.Held held = stage.lock().acquire()) {
      stage.emitter().view(new Message.Recopy(tables, connector), null, null);
      tables.forEach(stage.scheduler()::copyAgain);
    }
  }
}
