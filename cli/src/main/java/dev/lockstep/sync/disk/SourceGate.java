package dev.lockstep.sync.disk;

import java.time.Duration;
import java.util.Map;
import java.util.logging.Logger;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.common.serialization.Serializer;
import org.apache.kafka.connect.errors.RetriableException;
import org.jspecify.annotations.Nullable;

/**
 * Holds a source task back while its topic has no allowance. To the task that is a slow broker.
 *
 * <p>It is a serializer because an interceptor could only block, which would hang the task's stop.
 * What a serializer throws reaches Connect, which sends the record again after it has looked
 * whether the task is to stop.
 */
public final class SourceGate implements Serializer<byte[]> {
  private static final Duration PATIENCE = Duration.ofSeconds(1);

  /** What Kafka adds to a value that is alone in its batch. */
  private static final int OVERHEAD_BYTES = 70;

  /** Connect logs each refusal with its stack, which would push all else out of the log. */
  private static final Logger RETRIES =
      Logger.getLogger("org.apache.kafka.connect.runtime.AbstractWorkerSourceTask");

  static {
    RETRIES.setFilter(line -> !(line.getThrown() instanceof NoRoom));
  }

  private static final class NoRoom extends RetriableException {
    private static final long serialVersionUID = 1L;

    NoRoom(String topic) {
      super("The disk has no room for topic '%s' yet".formatted(topic));
    }
  }

  private boolean ofSourceTask;

  /** The worker gives its serializer to other producers too, which would not try again. */
  @Override
  public void configure(Map<String, ?> config, boolean isKey) {
    String client = String.valueOf(config.get(ProducerConfig.CLIENT_ID_CONFIG));
    ofSourceTask = client.startsWith("connector-producer-");
  }

  /** Values are counted before compression, so a topic grows by no more than its allowance. */
  @Override
  public byte @Nullable [] serialize(String topic, byte @Nullable [] value) {
    int bytes = OVERHEAD_BYTES + (value == null ? 0 : value.length);
    try {
      if (!ofSourceTask || Allowances.WORKER.take(topic, bytes, PATIENCE)) {
        return value;
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    throw new NoRoom(topic);
  }
}
