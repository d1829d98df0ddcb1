package dev.lockstep.sink.apply;

import dev.lockstep.common.Refusal;
import dev.lockstep.common.mysql.Endpoint;
import dev.lockstep.common.task.Preflight;
import dev.lockstep.common.task.Retries;
import dev.lockstep.common.task.Settings;
import dev.lockstep.sink.SinkConfig;
import dev.lockstep.sink.SinkPreflight;
import dev.lockstep.sink.gate.CannotResume;
import dev.lockstep.sink.gate.Gate;
import dev.lockstep.sink.state.CheckpointStore;
import dev.lockstep.sink.state.Fenced;
import dev.lockstep.sink.state.Force;
import dev.lockstep.sink.state.Target;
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
public final class Supervisor implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Supervisor.class);
  private static final long WATCH_MILLIS = 2_000;

  /** Longer than Connect takes to stop a task that has woken up stale. */
  private static final long FENCED_MILLIS = 10_000;

  private final Context context;
  private final SinkConfig config;
  private final Endpoint endpoint;
  private final Retries retries;
  private volatile @Nullable Target current;
  private @Nullable Long epoch;
  private Gate.@Nullable Preference preference;
  private boolean checked;

  public Supervisor(Context context) {
    this.context = context;
    this.config = context.config();
    this.endpoint = Endpoint.of(config);
    this.retries =
        new Retries(
            config.retryTimeout(), "target " + endpoint.address(), context.metrics().retries());
  }

  public void run() throws InterruptedException {
    while (!Thread.currentThread().isInterrupted()) {
      try (Target target = new Target(endpoint, config.stateTables())) {
        current = target;
        attempt(target);
      } catch (Fenced e) {
        context.inbox().halt();
        LOG.warn(
            "{}. This one takes it back if it still has the topic in a while.", e.getMessage());
        Thread.sleep(FENCED_MILLIS);
        epoch = null;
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
      Target target = current;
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

  private void attempt(Target target) throws SQLException, IOException, InterruptedException {
    Connection connection = target.connection();
    Preflight.require(SinkPreflight.server(connection, config));
    target.takeOver(epoch);
    CheckpointStore store = new CheckpointStore(connection, target.tables());
    try {
      if (epoch == null) {
        store.createIfMissing();
        long raised = store.raiseEpoch();
        if (!config.force()) {
          store.force(Force.ARMED);
        }
        connection.commit();
        epoch = raised;
      }
      Startup.Ready ready = Startup.load(context, target, epoch, !checked);
      checked = true;
      Gate gate = new Gate(ready.ledger().stored().gate(), preference);
      try (Applier applier = new Applier(context, target, ready, gate, retries::succeeded)) {
        preference = applier.run();
      }
    } catch (CannotResume refusal) {
      connection.rollback();
      if (!config.force()) {
        throw refusal;
      } else if (store.force() != Force.ARMED) {
        throw new Refusal(refusal.getMessage() + "\n" + Settings.FORCE_SPENT);
      }
      LOG.warn("Starting over, since force=true and: {}", refusal.getMessage());
      store.wipe(refusal.restartAt());
      connection.commit();
      epoch = null;
    }
  }

  /** Cuts the connections, since no interrupt ends a statement. */
  @Override
  public void close() {
    Target target = current;
    if (target != null) {
      target.close();
    }
  }
}
