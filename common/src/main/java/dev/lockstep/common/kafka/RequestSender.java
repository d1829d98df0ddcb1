package dev.lockstep.common.kafka;

import dev.lockstep.common.stream.Request;
import dev.lockstep.common.wire.Json;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/** Writes to a stream's requests topic. */
public final class RequestSender implements AutoCloseable {
  private final KafkaProducer<byte[], byte[]> producer;
  private final String topic;

  public RequestSender(Map<String, Object> clientConfig, String streamTopic) {
    Map<String, Object> config = new HashMap<>(clientConfig);
    config.putIfAbsent("max.block.ms", "5000");
    config.putIfAbsent("enable.idempotence", "false");
    producer = new KafkaProducer<>(config, new ByteArraySerializer(), new ByteArraySerializer());
    topic = Request.topicFor(streamTopic);
  }

  /** Returns once Kafka has the request. */
  public void send(Request request) throws IOException, InterruptedException {
    byte[] value = Json.write(request).getBytes(StandardCharsets.UTF_8);
    KafkaAccess.written(producer.send(new ProducerRecord<>(topic, 0, null, value)), topic);
  }

  @Override
  public void close() {
    producer.close(Duration.ZERO);
  }
}
