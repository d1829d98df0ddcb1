package dev.lockstep.sink;

import dev.lockstep.common.Refusal;
import dev.lockstep.common.config.Preflight;
import dev.lockstep.common.mysql.Endpoint;
import dev.lockstep.common.sequence.CannotResume;
import dev.lockstep.common.sequence.TransactionSequencer;
import dev.lockstep.common.task.Retries;
import dev.lockstep.sink.apply.Applier;
import dev.lockstep.sink.apply.ApplyContext;
import dev.lockstep.sink.apply.Startup;
import dev.lockstep.sink.config.SinkConfig;
import dev.lockstep.sink.mysql.Successor;
import dev.lockstep.sink.mysql.TargetConnections;
import dev.lockstep.sink.mysql.store.TaskEpoch;
import dev.lockstep.sink.schema.Losses;
import dev.lockstep.sink.state.Fenced;
import dev.lockstep.sink.state.Force;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Makes one attempt on the target after another. Each begins from what the target has committed, so
 * nothing in memory outlives a lost connection or a rollback.
 */
public final class SinkSupervisor implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(SinkSupervisor.class);
  private static final long WATCH_MILLIS = 2_000;

  private final ApplyContext context;
  private final SinkConfig config;
  private final Endpoint endpoint;
  private final Retries retries;
  private volatile @Nullable TargetConnections current;
  private final TaskEpoch task = new TaskEpoch();
  private boolean fenced;
  private TransactionSequencer.@Nullable Preference preference;
  private boolean checked;

  public SinkSupervisor(ApplyContext context) {
    this.context = context;
    this.config = context.config();
    this.endpoint = Endpoint.of(config);
    this.retries =
        new Retries(
            config.retryTimeout(), "target " + endpoint.address(), context.metrics().retries());
  }

  public void run() throws InterruptedException {
    while (!Thread.currentThread().isInterrupted()) {
      try (TargetConnections target = new TargetConnections(endpoint, config.stateTables())) {
        current = target;
        attempt(target);
      } catch (Fenced e) {
        context.inbox().halt();
        LOG.warn("{}. This one takes it back only once that task is gone or idle.", e.getMessage());
        fenced = true;
      } catch (SQLException | IOException | RuntimeException e) {
        context.inbox().halt();
        retries.pauseOrThrow(e);
      }
    }
  }

  /** Keeps an eye on the target's connections. */
  public void watchTarget() throws InterruptedException {
    while (true) {
      Thread.sleep(WATCH_MILLIS);
      TargetConnections target = current;
      if (target != null) {
        context.metrics().waits().observe(target.watch(), context.inbox().committed());
      }
    }
  }

  /** Keeps an eye on the topic. */
  public void watchTopic() throws InterruptedException {
    while (true) {
      Thread.sleep(WATCH_MILLIS);
      context.topic().refresh(context.inbox().committed(), context.metrics());
    }
  }

  private void attempt(TargetConnections target)
      throws SQLException, IOException, InterruptedException {
    Connection connection = target.connection();
    Preflight.require(SinkPreflight.server(connection, config));
    if (fenced) {
      Successor.awaitGone(target);
      task.forgetEpoch();
    }
    target.takeOver(task.epoch());
    fenced = false;
    try {
      task.begin(connection, target.tables(), config.force());
      Startup.Ready ready = Startup.load(context, target, task, !checked);
      checked = true;
      TransactionSequencer sequencer =
          new TransactionSequencer(ready.state().stored().sequencer(), preference);
      try (Applier applier = new Applier(context, target, ready, sequencer, retries::succeeded)) {
        preference = applier.run();
      }
    } catch (CannotResume refusal) {
      connection.rollback();
      if (!config.force() || task.force(connection, target.tables()) != Force.ARMED) {
        String offer =
            new Losses(connection)
                .forceOffer(task.tables(connection, target.tables()), true, config.force());
        throw new Refusal(refusal.getMessage() + "\n" + offer);
      }
      LOG.warn("Starting over, since force=true and: {}", refusal.getMessage());
      task.wipe(connection, target.tables(), refusal.restartAt());
    }
  }

  /** Cuts the connections, since no interrupt ends a statement. */
  @Override
  public void close() {
    TargetConnections target = current;
    if (target != null) {
      target.close();
    }
  }
}
