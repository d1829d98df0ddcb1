package dev.lockstep.source;

import dev.lockstep.common.config.Predecessor;
import dev.lockstep.common.kafka.KafkaAccess;
import dev.lockstep.common.kafka.PartitionReader;
import dev.lockstep.common.kafka.RequestSender;
import dev.lockstep.common.stream.Request;
import dev.lockstep.common.wire.RecordValues;
import dev.lockstep.common.wire.StoredDoubts;
import dev.lockstep.source.config.SourceConfig;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.errors.TimeoutException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps a copy of the selection's doubts on the requests topic. The offset has them too, but many
 * refusals advise resetting it, and a renamed column must stay withheld after that.
 */
final class DoubtsBackup {
  private static final Logger LOG = LoggerFactory.getLogger(DoubtsBackup.class);
  private static final Duration LOOK = Duration.ofMillis(200);

  /** The copy is repeated so that the topic's retention never takes the last one. */
  private static final Duration REPEAT = Duration.ofMinutes(10);

  private static final Duration READ_LIMIT = Duration.ofMinutes(1);

  private final SourceConfig config;

  DoubtsBackup(SourceConfig config) {
    this.config = config;
  }

  /** Writes the doubts whenever they change, until the thread is interrupted. */
  void keep(Supplier<@Nullable String> current) throws InterruptedException {
    String written = "";
    Instant due = Instant.MIN;
    while (true) {
      String doubts = current.get();
      if (doubts != null && (!doubts.equals(written) || Instant.now().isAfter(due))) {
        written = doubts;
        due = Instant.now().plus(write(doubts) ? REPEAT : READ_LIMIT);
      }
      Thread.sleep(LOOK.toMillis());
    }
  }

  private boolean write(String doubts) throws InterruptedException {
    try (RequestSender sender =
        new RequestSender(KafkaAccess.clientConfig(config), config.topic())) {
      sender.send(Request.keeping(config.name(), doubts));
      return true;
    } catch (IOException | KafkaException e) {
      LOG.warn(
          "Could not note on topic '{}' which columns are in doubt, so a reset of the offsets would"
              + " forget them. The source needs to write to that topic. {}",
          Request.topicFor(config.topic()),
          e.getMessage());
      return false;
    }
  }

  /** The doubts that were written last, or else the predecessor's; null if there are none. */
  @Nullable String recover() throws IOException {
    AtomicReference<@Nullable String> last = new AtomicReference<>();
    String topic = Request.topicFor(config.topic());
    try (PartitionReader reader = new PartitionReader(KafkaAccess.clientConfig(config), topic)) {
      reader.readToEnd(
          reader.start(), READ_LIMIT, record -> doubtsIn(record.value()).ifPresent(last::set));
    } catch (TimeoutException e) {
      throw new IOException("Topic '%s' could not be read in time".formatted(topic), e);
    }
    return Optional.ofNullable(last.get())
        .or(() -> config.predecessor().map(Predecessor::doubts).filter(each -> !each.isEmpty()))
        .orElse(null);
  }

  private static Optional<String> doubtsIn(byte @Nullable [] value) {
    try {
      return Optional.ofNullable(RecordValues.request(value))
          .map(Request::doubts)
          .filter(doubts -> StoredDoubts.read(doubts) != null);
    } catch (IllegalArgumentException malformed) {
      return Optional.empty();
    }
  }
}
