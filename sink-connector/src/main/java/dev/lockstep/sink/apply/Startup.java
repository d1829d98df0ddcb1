package dev.lockstep.sink.apply;

import dev.lockstep.common.Refusal;
import dev.lockstep.common.sequence.Checkpoint;
import dev.lockstep.common.state.TableState;
import dev.lockstep.common.stream.TopicExtent;
import dev.lockstep.sink.config.SinkConfig;
import dev.lockstep.sink.destination.Destination;
import dev.lockstep.sink.schema.SchemaPipeline;
import dev.lockstep.sink.schema.VirtualColumns;
import dev.lockstep.sink.state.SinkState;
import dev.lockstep.sink.tables.TargetTable;
import java.io.IOException;
import java.util.List;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Loads the state, and checks it against the config, the topic and the target's tables. */
final class Startup {
  private static final Logger LOG = LoggerFactory.getLogger(Startup.class);

  record Ready(
      Destination destination,
      SinkState state,
      Batch batch,
      SchemaPipeline schemas,
      long topicEnd) {}

  private Startup() {}

  /**
   * The tables are checked only on a task's {@code first} attempt: there may be thousands.
   *
   * @param rejoinAt the offset at which to join the topic anew; -1 to go by the stored state
   */
  static Ready load(ApplyContext context, Destination destination, boolean first, long rejoinAt)
      throws IOException, InterruptedException {
    SinkConfig config = context.config();
    SinkState state = destination.store().load();
    Batch batch = new Batch(context, destination, state);
    Checkpoint checkpoint = state.committed();
    long skipTo = Math.max(state.skipTo(), rejoinAt);
    TopicExtent extent = context.topic().extent();
    // In a topic that was made again, an offset that lies ahead can have any number.
    boolean skips =
        rejoinAt >= 0
            || skipTo > checkpoint.offset()
            || (skipTo >= 0 && !checkpoint.isIn(config.topic(), extent));
    state.forgetSkip();
    state.safeguards(config.safeguards());
    boolean stops = config.stopPoint().isSet();
    boolean rescuesAgain =
        first && stops && checkpoint.rescue() && isAnotherRescue(config, destination, state);
    state.rescue(stops && (checkpoint.rescue() || checkpoint.sequencer().position() == null));
    boolean joins = skips || rescuesAgain || checkpoint.sequencer().position() == null;
    TopicExtent topic =
        (joins ? Checkpoint.NONE : checkpoint)
            .requireIn(config.topic(), extent, checkpoint.offset());
    if (joins) {
      boolean sameTopic = topic.topicId().equals(checkpoint.topicId());
      long wanted = skips ? skipTo : sameTopic && !rescuesAgain ? checkpoint.offset() : 0;
      if (rescuesAgain) {
        state.forgetSourceTime();
      }
      long offset = Math.max(topic.start(), Math.min(topic.end(), wanted));
      LOG.info("Joining topic '{}' at offset {}", config.topic(), offset);
      state.join(config.topic(), topic.topicId(), offset);
    } else if (isPastStop(config, checkpoint)) {
      throw new Refusal(
          "The target is already past its stop before %s, at position %s, and a sink never goes back in time. If the stop is mistyped, correct it, and the sink goes on from where it stands. Otherwise build a new target for that point. Without a stop.before setting, the sink applies its whole backlog."
              .formatted(config.stopPoint(), checkpoint.sequencer().position()));
    }
    // A sink with a stop point would stop before any newly requested schema record, so it must
    // treat the old ones as current.
    long currentFrom = config.stopPoint().isSet() ? 0 : topic.end();
    SchemaPipeline schemas =
        new SchemaPipeline(destination, state, batch, config, currentFrom, context.clock());
    schemas.releaseUnselected();
    if (first) {
      context.topic().requireUncompacted();
      checkTables(destination, state, schemas);
      for (TargetTable table : state.tables().all()) {
        if (table.state() == TableState.DIVERGED && table.replicated()) {
          table.editProgress().work().retryRepairs();
        }
      }
    }
    destination.store().hold(state.tables().replicatedNames());
    batch.commit();
    return new Ready(destination, state, batch, schemas, topic.end());
  }

  /**
   * This precedes the locking of the tables, since each query of {@code information_schema} takes
   * longer for each lock that its session holds. Only those that need DDL are locked before.
   */
  private static void checkTables(
      Destination destination, SinkState state, SchemaPipeline schemas) {
    List<TargetTable> unsettled = state.tables().unsettled();
    destination
        .store()
        .hold(
            unsettled.stream()
                .filter(table -> table.replicated() && table.departures().virtualDropped())
                .map(TargetTable::target)
                .collect(Collectors.toSet()));
    unsettled.forEach(table -> VirtualColumns.restore(destination.schema(), table));
    // DDL that a crash interrupted may have changed tables since their definitions were stored.
    if (state.intent() == null) {
      schemas.inspector().checkUnchanged(state.tables().all());
    }
  }

  /**
   * The first offset of which nothing is applied. A checkpoint inside a pack keeps the pack's
   * offset, although some of the pack is applied.
   */
  private static long firstUntouched(Checkpoint checkpoint) {
    return Math.max(checkpoint.offset(), checkpoint.sequencer().movedAt() + 1);
  }

  private static boolean isPastStop(SinkConfig config, Checkpoint checkpoint) {
    return config
        .stopPoint()
        .passed(
            firstUntouched(checkpoint), checkpoint.sourceTime(), checkpoint.sequencer().position());
  }

  /**
   * Whether the stored state is from an earlier rescue under this connector's name, with a topic,
   * stop point or tables that the present one cannot continue.
   */
  private static boolean isAnotherRescue(
      SinkConfig config, Destination destination, SinkState state) {
    Checkpoint checkpoint = state.committed();
    return !checkpoint.topic().equals(config.topic())
        || isPastStop(config, checkpoint)
        || !checkpoint
            .selection()
            .equals(config.selection().on(destination.schema().nameCase()).signature())
        || state.tables().all().stream()
            .anyMatch(
                table ->
                    table.takesChanges()
                        && destination.schema().definition(table.target()) == null);
  }
}
