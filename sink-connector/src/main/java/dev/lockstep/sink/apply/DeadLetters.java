package dev.lockstep.sink.apply;

import static java.util.Objects.requireNonNull;

import dev.lockstep.common.Refusal;
import dev.lockstep.common.stream.Message;
import dev.lockstep.common.table.Layout;
import dev.lockstep.common.wire.RecordDecoder;
import dev.lockstep.common.wire.RecordEncoder;
import dev.lockstep.sink.destination.WriteReport;
import dev.lockstep.sink.metrics.SinkMetrics;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.errors.DataException;
import org.apache.kafka.connect.sink.ErrantRecordReporter;
import org.apache.kafka.connect.sink.SinkRecord;
import org.jspecify.annotations.Nullable;

/** Sends rejected rows to Connect's dead letter queue. */
final class DeadLetters {
  private static final int MAX_UNCONFIRMED = 1000;

  private final @Nullable ErrantRecordReporter queue;
  private final SinkMetrics metrics;
  private final boolean shaped;
  private final List<Future<Void>> unconfirmed = new ArrayList<>();

  DeadLetters(@Nullable ErrantRecordReporter queue, SinkMetrics metrics, boolean shaped) {
    this.shaped = shaped;
    this.queue = queue;
    this.metrics = metrics;
  }

  void send(List<WriteReport.Rejected> rows) throws InterruptedException {
    for (WriteReport.Rejected row : rows) {
      unconfirmed.add(
          requireNonNull(queue)
              .report(
                  !shaped && RecordDecoder.holdsOneRow(row.origin().value())
                      ? row.origin()
                      : alone(row),
                  new DataException(row.message())));
      metrics.rejectedRows().incrementAndGet();
      if (unconfirmed.size() >= MAX_UNCONFIRMED) {
        awaitDurable();
      }
    }
  }

  /**
   * Makes a record of the rejected row alone, since the record that it came in is compressed, or
   * holds what the sink leaves out. A row too large for one record goes without its values.
   */
  private static SinkRecord alone(WriteReport.Rejected row) throws InterruptedException {
    Layout layout = row.change().table().layout();
    List<Struct> values = new ArrayList<>();
    RecordEncoder encoder = new RecordEncoder("", "");
    RecordEncoder.Output collect = (value, estimatedBytes, last) -> values.add(value);
    encoder.rows(layout, List.of(requireNonNull(row.change().after())), 1, collect);
    if (values.size() > 1) {
      encoder.control(new Message.Notice(row.message()), collect);
    }
    Struct value = values.get(values.size() - 1);
    SinkRecord origin = row.origin();
    return new SinkRecord(
        origin.topic(),
        0,
        null,
        null,
        value.schema(),
        value,
        origin.kafkaOffset(),
        origin.timestamp(),
        origin.timestampType());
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
