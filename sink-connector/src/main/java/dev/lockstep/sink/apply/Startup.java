package dev.lockstep.sink.apply;

import dev.lockstep.common.Refusal;
import dev.lockstep.common.kafka.KafkaAccess;
import dev.lockstep.common.sequence.Checkpoint;
import dev.lockstep.sink.config.SinkConfig;
import dev.lockstep.sink.mysql.TargetConnections;
import dev.lockstep.sink.mysql.store.TaskEpoch;
import dev.lockstep.sink.schema.SchemaReconciler;
import dev.lockstep.sink.state.SinkState;
import dev.lockstep.sink.tables.Progress;
import dev.lockstep.sink.tables.TargetTable;
import java.io.IOException;
import java.sql.SQLException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Loads the state, and checks it against the config, the topic and the target's tables. */
public final class Startup {
  private static final Logger LOG = LoggerFactory.getLogger(Startup.class);

  public record Ready(SinkState state, SchemaReconciler schemas, long topicEnd) {}

  private Startup() {}

  /** The tables are checked only on a task's {@code first} attempt: there may be thousands. */
  public static Ready load(
      ApplyContext context, TargetConnections target, TaskEpoch task, boolean first)
      throws SQLException, IOException, InterruptedException {
    SinkConfig config = context.config();
    SinkState state = new SinkState(target.connection(), target.tables(), task);
    Checkpoint checkpoint = state.stored();
    long skipTo = state.skipTo();
    boolean skips = skipTo > checkpoint.offset();
    boolean joins = skips || checkpoint.sequencer().position() == null;
    KafkaAccess.Extent topic =
        context.topic().require(joins ? Checkpoint.NONE : checkpoint, checkpoint.offset());
    if (joins) {
      boolean sameTopic = topic.topicId().equals(checkpoint.topicId());
      long wanted = skips ? skipTo : sameTopic ? checkpoint.offset() : 0;
      long offset = Math.max(topic.start(), Math.min(topic.end(), wanted));
      LOG.info("Joining topic '{}' at offset {}", config.topic(), offset);
      state.join(config.topic(), topic.topicId(), offset);
    } else if (config
        .stopPoint()
        .passed(
            firstUntouched(checkpoint),
            checkpoint.sourceTime(),
            checkpoint.sequencer().position())) {
      throw new Refusal(
          "The target is already past its stop before %s, at position %s, and a sink never goes back in time. Build a new target for that point, or remove the stop.before setting."
              .formatted(config.stopPoint(), checkpoint.sequencer().position()));
    }
    // A sink with a stop point lives on the topic's past, and would stop before any new record.
    long currentFrom = config.stopPoint().isSet() ? 0 : topic.end();
    SchemaReconciler schemas = new SchemaReconciler(target, state, config, currentFrom);
    schemas.releaseUnselected();
    state.holdTables();
    if (first) {
      context.topic().preflight();
      // DDL that was under way has made its tables differ from what is stored.
      if (state.intent() == null) {
        schemas.checkUnchanged(state.replicas().all());
      }
      for (TargetTable replica : state.replicas().all()) {
        if (replica.state() == Progress.State.DIVERGED && !replica.released()) {
          replica.editProgress().retryFailedRepairs();
        }
      }
    }
    state.commit();
    return new Ready(state, schemas, topic.end());
  }

  /** A checkpoint inside a pack names that pack, though some of it is applied. */
  private static long firstUntouched(Checkpoint checkpoint) {
    return Math.max(checkpoint.offset(), checkpoint.sequencer().movedAt() + 1);
  }
}
