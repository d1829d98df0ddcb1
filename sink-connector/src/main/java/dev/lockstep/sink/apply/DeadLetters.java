package dev.lockstep.sink.apply;

import static java.util.Objects.requireNonNull;

import dev.lockstep.common.Refusal;
import dev.lockstep.sink.destination.WriteReport;
import dev.lockstep.sink.metrics.SinkMetrics;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.connect.errors.DataException;
import org.apache.kafka.connect.sink.ErrantRecordReporter;
import org.jspecify.annotations.Nullable;

/** Sends rejected rows to Connect's dead letter queue. */
final class DeadLetters {
  private static final int MAX_UNCONFIRMED = 1000;

  private final @Nullable ErrantRecordReporter queue;
  private final SinkMetrics metrics;
  private final List<Future<Void>> unconfirmed = new ArrayList<>();

  DeadLetters(@Nullable ErrantRecordReporter queue, SinkMetrics metrics) {
    this.queue = queue;
    this.metrics = metrics;
  }

  void send(List<WriteReport.Rejected> rows) throws InterruptedException {
    for (WriteReport.Rejected row : rows) {
      unconfirmed.add(requireNonNull(queue).report(row.origin(), new DataException(row.message())));
      metrics.rejectedRows().incrementAndGet();
      if (unconfirmed.size() >= MAX_UNCONFIRMED) {
        awaitDurable();
      }
    }
  }

  /** Must return before a checkpoint passes any rejected row. */
  void awaitDurable() throws InterruptedException {
    try {
      for (Future<Void> letter : unconfirmed) {
        letter.get();
      }
    } catch (ExecutionException | KafkaException e) {
      throw new Refusal(
          "A rejected row could not be written to the dead letter queue, so the checkpoint stays before it: %s. Mend that topic, then restart the task."
              .formatted(e.getMessage()));
    }
    unconfirmed.clear();
  }
}
