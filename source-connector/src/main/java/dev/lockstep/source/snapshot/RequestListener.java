package dev.lockstep.source.snapshot;

import dev.lockstep.common.kafka.KafkaAccess;
import dev.lockstep.common.stream.Message;
import dev.lockstep.common.stream.Request;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.wire.Json;
import dev.lockstep.source.emit.StreamLock;
import dev.lockstep.source.plan.RequestHandler;
import dev.lockstep.source.run.RunContext;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ConcurrentModificationException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.InterruptException;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Reads the requests topic, and passes each request to the {@link RequestHandler}. */
public final class RequestListener implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(RequestListener.class);

  private final RunContext run;
  private final TopicPartition partition;
  private final RequestHandler handler;
  private volatile @Nullable KafkaConsumer<byte[], byte[]> opened;

  public RequestListener(RunContext run) {
    this.run = run;
    this.partition = new TopicPartition(Request.topicFor(run.config().topic()), 0);
    this.handler =
        new RequestHandler(run.tables(), run.scheduler(), run.deduplicator(), run.shapes());
  }

  public void listen() throws InterruptedException {
    Map<String, Object> clientConfig = new HashMap<>(KafkaAccess.clientConfig(run.config()));
    clientConfig.remove("group.id");
    clientConfig.put("enable.auto.commit", "false");
    clientConfig.put("auto.offset.reset", "latest");
    KafkaConsumer<byte[], byte[]> consumer =
        new KafkaConsumer<>(clientConfig, new ByteArrayDeserializer(), new ByteArrayDeserializer());
    opened = consumer;
    consumer.assign(List.of(partition));
    while (true) {
      for (ConsumerRecord<byte[], byte[]> record : consumer.poll(Duration.ofSeconds(10))) {
        handle(record);
      }
    }
  }

  /**
   * Called by the listener thread's owner once that thread has ended, because a Kafka consumer
   * cannot be closed on an interrupted thread.
   */
  @Override
  @SuppressWarnings("deprecation") // CloseOptions is missing on workers before Kafka 4.1.
  public void close() {
    KafkaConsumer<byte[], byte[]> consumer = opened;
    boolean interrupted = Thread.interrupted();
    try {
      if (consumer != null) {
        consumer.close(Duration.ZERO);
      }
    } catch (InterruptException e) {
      interrupted = true;
    } catch (KafkaException | ConcurrentModificationException e) {
      LOG.warn("Could not close the consumer of {}", partition, e);
    }
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }

  private void handle(ConsumerRecord<byte[], byte[]> record) throws InterruptedException {
    try {
      byte[] value = Objects.requireNonNullElse(record.value(), new byte[0]);
      Request request = Json.read(new String(value, StandardCharsets.UTF_8), Request.class);
      if (request.v() != Request.VERSION) {
        throw new IllegalArgumentException("it has format version " + request.v());
      }

      List<TableId> recopied = handler.serveOnceAnnounced(request);
      if (!recopied.isEmpty()) {
        recopy(recopied, request.connector());
      }
    } catch (IllegalArgumentException e) {
      LOG.warn("Skipping offset {} of {}: {}", record.offset(), partition, e.getMessage());
    }
  }

  /**
   * Tells one sink, or with null all sinks, to copy these tables again, and schedules the scans.
   */
  private void recopy(List<TableId> tables, @Nullable String connector)
      throws InterruptedException {
    run.tables().awaitCatalog();
    try (StreamLock.Held held = run.lock().acquire()) {
      run.emitter().control(held, new Message.Recopy(tables, connector));
      tables.forEach(run.scheduler()::copyAgain);
    }
  }
}
