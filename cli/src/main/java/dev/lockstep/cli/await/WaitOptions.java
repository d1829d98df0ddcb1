package dev.lockstep.cli.await;

import dev.lockstep.admin.Failure;
import dev.lockstep.admin.Failure.Kind;
import dev.lockstep.admin.Words;
import dev.lockstep.admin.connect.Cluster;
import dev.lockstep.admin.connect.Connector;
import dev.lockstep.admin.connect.Health;
import dev.lockstep.admin.state.SinkSnapshot;
import dev.lockstep.admin.state.SourceMark;
import dev.lockstep.admin.state.StateReader;
import dev.lockstep.cli.io.Terminal;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/**
 * The poll interval and {@code --timeout} of a waiting command, and the checks that end it early.
 */
public final class WaitOptions {
  private static final long TICK_MILLIS = 250;

  private final Instant began = Instant.now();

  @Option(
      names = "--timeout",
      paramLabel = "TIME",
      description = "Give up after this long, such as 90s or 5m. By default, never.")
  @Nullable Duration timeout;

  /** Shows what is awaited and pauses, unless the time has run out. */
  public void pause(Terminal terminal, String awaited) throws InterruptedException {
    if (timeout != null && Instant.now().isAfter(began.plus(timeout))) {
      throw new Failure(Kind.TIMEOUT, "Gave up after %s. %s", Words.brief(timeout), awaited);
    }
    terminal.progress(awaited);
    Thread.sleep(TICK_MILLIS);
  }

  /** The sink, and its source if that is known. */
  static List<Connector> sourceAndSink(Cluster cluster, Connector sink) {
    return Stream.concat(cluster.sourceOf(sink).stream(), Stream.of(sink)).toList();
  }

  public static void requireNotFailed(Connector connector, Health health) {
    if (health.failure() != null) {
      throw new Failure(Kind.NOT_RUNNING, "The %s has failed: %s", connector, health.failure());
    }
  }

  static void requireNotAtStopPoint(Connector sink, SinkSnapshot snapshot) {
    if (snapshot.arrival() != null) {
      throw new Failure(
          Kind.AT_STOP_POINT,
          "The %s goes no further until its stop.before.* setting is removed. %s",
          sink,
          snapshot.arrival());
    }
  }

  /** Waits until the sink has applied all that its source has committed by now. */
  public void catchUp(Terminal terminal, Cluster cluster, StateReader reader)
      throws InterruptedException {
    Connector sink = reader.sink();
    SourceMark mark = SourceMark.of(cluster.requireSource(sink));
    for (SinkSnapshot now = reader.read(); !mark.isReachedBy(now); now = reader.read()) {
      Function<Connector, Health> health = cluster.health();
      sourceAndSink(cluster, sink).forEach(end -> requireRunning(end, health.apply(end)));
      requireNotAtStopPoint(sink, now);
      pause(terminal, sink.name() + ": catching up" + reader.waitingNote());
    }
    terminal.endProgress();
  }

  public static void requireRunning(Connector connector, Health health) {
    requireNotFailed(connector, health);
    if (health.halted()) {
      throw new Failure(
          Kind.NOT_RUNNING, "The %s is %s. Resume it first.", connector, health.state());
    }
  }
}
