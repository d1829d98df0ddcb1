package dev.lockstep.sink.apply;

import static java.util.Objects.requireNonNull;

import dev.lockstep.common.Refusal;
import dev.lockstep.common.rows.TableSql;
import dev.lockstep.sink.destination.RowChange;
import dev.lockstep.sink.metrics.SinkMetrics;
import dev.lockstep.sink.tables.TargetTable;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.connect.errors.DataException;
import org.apache.kafka.connect.sink.ErrantRecordReporter;
import org.jspecify.annotations.Nullable;

/** What becomes of rows that the target will not take: a stop, or Connect's dead letter queue. */
public final class DeadLetters {
  private static final int MAX_UNCONFIRMED = 1000;

  private final @Nullable ErrantRecordReporter queue;
  private final SinkMetrics metrics;
  private final List<Future<Void>> unconfirmed = new ArrayList<>();

  public DeadLetters(@Nullable ErrantRecordReporter queue, SinkMetrics metrics) {
    this.queue = queue;
    this.metrics = metrics;
  }

  boolean stopTheTask() {
    return queue == null;
  }

  public void reject(RowChange edit, String cause) throws InterruptedException {
    TargetTable replica = edit.replica();
    TableSql sql = replica.sql();
    String row =
        sql.layout().key().isEmpty()
            ? "a row"
            : "the row with key "
                + sql.layout().describeKey(sql.layout().keyOf(requireNonNull(edit.after())));
    String what = "Target table %s rejected %s: %s.".formatted(replica.target(), row, cause);
    if (queue == null || edit.origin() == null) {
      throw new Refusal(
          what
              + " Nothing of its transaction was written. Remove the cause on the target and"
              + " restart the task, or set errors.tolerance=all and"
              + " errors.deadletterqueue.topic.name to go on without the row.");
    }
    unconfirmed.add(queue.report(edit.origin(), new DataException(what)));
    replica.editProgress().markDiverged("Rows went to the dead letter queue. The last: " + what);
    metrics.rejectedRows().incrementAndGet();
    if (unconfirmed.size() >= MAX_UNCONFIRMED) {
      awaitDurable();
    }
  }

  /** Must return before a checkpoint passes any rejected row. */
  public void awaitDurable() throws InterruptedException {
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
