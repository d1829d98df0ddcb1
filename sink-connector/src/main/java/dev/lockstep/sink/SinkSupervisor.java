package dev.lockstep.sink;

import static java.util.Objects.requireNonNull;

import dev.lockstep.common.kafka.KafkaAccess;
import dev.lockstep.common.mysql.Endpoint;
import dev.lockstep.common.stream.Request;
import dev.lockstep.common.stream.Wait;
import dev.lockstep.common.task.Retries;
import dev.lockstep.common.task.TaskThreads;
import dev.lockstep.sink.apply.ApplyContext;
import dev.lockstep.sink.apply.ApplyLoop;
import dev.lockstep.sink.config.SinkConfig;
import dev.lockstep.sink.destination.DestinationException;
import dev.lockstep.sink.inbox.Inbox;
import dev.lockstep.sink.kafka.KafkaStreamTopic;
import dev.lockstep.sink.metrics.SinkMetrics;
import dev.lockstep.sink.mysql.MySqlDestination;
import dev.lockstep.sink.mysql.TargetConnections;
import dev.lockstep.sink.mysql.TaskEpoch;
import dev.lockstep.sink.state.Fenced;
import java.io.IOException;
import java.sql.SQLException;
import java.time.InstantSource;
import java.util.List;
import org.apache.kafka.connect.sink.ErrantRecordReporter;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Owns the threads of a task that has its partition. The apply thread runs one attempt after
 * another, each on new connections to the target.
 */
final class SinkSupervisor implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(SinkSupervisor.class);
  private static final long WATCH_MILLIS = 2_000;

  private final SinkConfig config;
  private final Inbox inbox;
  private final SinkMetrics metrics;
  private final Endpoint endpoint;
  private final KafkaStreamTopic topic;
  private final ApplyLoop loop;
  private final Retries retries;
  private final TaskEpoch task = new TaskEpoch();
  private final TaskThreads threads;
  private volatile @Nullable TargetConnections current;

  SinkSupervisor(
      SinkConfig config,
      Endpoint endpoint,
      Inbox inbox,
      @Nullable ErrantRecordReporter deadLetters,
      SinkMetrics metrics) {
    this.config = config;
    this.inbox = inbox;
    this.metrics = metrics;
    this.endpoint = endpoint;
    this.topic = new KafkaStreamTopic(KafkaAccess.clientConfig(config), config.topic());
    this.loop =
        new ApplyLoop(
            new ApplyContext(config, inbox, topic, deadLetters, metrics, InstantSource.system()));
    this.retries =
        new Retries(config.retryTimeout(), "target " + endpoint.address(), metrics.waits());
    this.threads = new TaskThreads("lockstep-" + config.name());
  }

  void start() {
    threads.start("apply", this::apply);
    threads.start("target", this::watchTarget);
    threads.start("topic", this::watchTopic);
    threads.start("requests", topic::sendRequests);
  }

  /** Why one of the threads has ended, if one has. */
  @Nullable Throwable failure() {
    return threads.failure();
  }

  private void apply() throws InterruptedException {
    while (!Thread.currentThread().isInterrupted()) {
      try (TargetConnections connections = new TargetConnections(endpoint, config.identity())) {
        current = connections;
        attempt(connections);
      } catch (Fenced e) {
        inbox.halt();
        LOG.warn("{}. This one takes it back only once that task is gone or idle.", e.getMessage());
        task.markFenced();
      } catch (SQLException | IOException | RuntimeException e) {
        inbox.halt();
        retries.pauseOrThrow(e instanceof DestinationException ? requireNonNull(e.getCause()) : e);
      } finally {
        inbox.heap().free();
      }
    }
  }

  private void attempt(TargetConnections connections)
      throws SQLException, IOException, InterruptedException {
    try (MySqlDestination destination = MySqlDestination.takeOver(connections, config, task)) {
      if (!loop.start(destination)) {
        return;
      }
      while (loop.step(nextItems())) {
        connections.alive();
        if (loop.progressed()) {
          retries.succeeded();
        }
      }
    }
  }

  private List<Inbox.Item> nextItems() throws InterruptedException {
    if (!loop.delays()) {
      return inbox.take(loop.maxWaitMillis());
    }
    Thread.sleep(loop.maxWaitMillis());
    return List.of();
  }

  private void watchTarget() throws InterruptedException {
    TargetWatch watch = new TargetWatch(metrics.waits(), InstantSource.system());
    while (true) {
      Thread.sleep(WATCH_MILLIS);
      TargetConnections connections = current;
      if (connections != null) {
        watch.observe(connections.watch(), inbox.committed());
      }
    }
  }

  /** Also reports waits to {@code lockstep status}, through Kafka since the target may be down. */
  private void watchTopic() throws InterruptedException {
    Wait reported = null;
    while (true) {
      Thread.sleep(WATCH_MILLIS);
      Wait wait = metrics.waits().oldest();
      if (wait != null || reported != null) {
        topic.request(Request.reporting(config.name(), inbox.committed(), wait));
      }
      reported = wait;
      topic.refresh(inbox.committed(), metrics);
    }
  }

  /** Closes the connections too, since an interrupt does not end a running statement. */
  @Override
  public void close() {
    threads.interrupt();
    TargetConnections connections = current;
    if (connections != null) {
      connections.close();
    }
    threads.close();
    topic.close();
    metrics.waits().clear();
  }
}
