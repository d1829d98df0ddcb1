package dev.lockstep.admin.promote;

import dev.lockstep.admin.Failure;
import dev.lockstep.admin.Failure.Kind;
import dev.lockstep.admin.Poller;
import dev.lockstep.admin.Words;
import dev.lockstep.admin.check.Check;
import dev.lockstep.admin.connect.Connector;
import dev.lockstep.admin.objects.Migration;
import dev.lockstep.admin.state.SinkSnapshot;
import dev.lockstep.admin.state.SourceMark;
import dev.lockstep.admin.state.StateReader;
import dev.lockstep.admin.topic.Remainder;
import dev.lockstep.admin.topic.TopicTail;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Lets the promoted target's sinks apply all that can still reach them. */
final class Drain implements AutoCloseable {
  private static final String WAY_OUT = "To promote the target as it is, give --abandon-backlog.";

  private final Connectors connectors;
  private final Poller poller;
  private final List<Pair> pairs = new ArrayList<>();

  /** One sink, with its source and the readers of its state and its topic. */
  private record Pair(Connector source, Connector sink, StateReader state, TopicTail topic) {}

  Drain(Migration migration, Connectors connectors, Poller poller) {

    this.connectors = connectors;
    this.poller = poller;
    for (Migration.Pair pair : migration.pairs()) {
      Connector sink = pair.sink();
      pairs.add(new Pair(pair.source(), sink, new StateReader(sink), new TopicTail(sink)));
    }
  }

  List<SinkSnapshot> snapshots() {
    return pairs.stream().map(pair -> pair.state().read()).toList();
  }

  Optional<Connector> sourceThatStillWrites() throws InterruptedException {
    for (Pair pair : pairs) {
      if (!connectors.isHalted(pair.source()) && pair.topic().keepsGrowing(poller)) {
        return Optional.of(pair.source());
      }
    }
    return Optional.empty();
  }

  /** Whether the sinks can finish. {@code mark} is the old primary's end, if it answers. */
  Check check(Optional<SourceMark> mark) throws InterruptedException {
    Check check = new Check("The sinks can apply all that is left");
    for (Pair pair : pairs) {
      SinkSnapshot now = pair.state().read();
      if (now.arrival() == null) {
        obstacle(pair, now, mark).ifPresent(check::refuse);
      }
    }
    return check;
  }

  private Optional<Failure> obstacle(Pair pair, SinkSnapshot now, Optional<SourceMark> mark)
      throws InterruptedException {
    if (!pair.sink().delay().isZero()) {
      return Optional.of(
          new Failure(
              Kind.LAGGING,
              "The %s is delayed, and its backlog may hold the mistake that the delay is for."
                  + " Remove apply.delay.ms, with a stop.before.* setting if need be. %s",
              pair.sink(),
              WAY_OUT));
    }
    Optional<Failure> halt = connectors.obstacle(pair.sink());
    if (mark.isPresent()) {
      return mark.get().isReachedBy(now)
          ? Optional.empty()
          : halt.or(() -> connectors.obstacle(pair.source())).map(Drain::withWayOut);
    }
    return switch (pair.topic().after(now.checkpoint())) {
      case NOTHING, HALF_UNIT -> Optional.empty();
      case BACKLOG -> halt.map(Drain::withWayOut);
      case AFTER_GAP ->
          Optional.of(
              Failure.error(
                  "Topic '%s' lacks records after %s, so the %s cannot apply the later ones."
                      + " Promote another target. %s",
                  pair.sink().topic(), now.position(), pair.sink(), WAY_OUT));
    };
  }

  private static Failure withWayOut(Failure halt) {
    return new Failure(halt.kind(), "%s The target lacks commits. %s", halt.getMessage(), WAY_OUT);
  }

  /**
   * Returns once each sink has reached the mark or, without one, has applied every whole
   * transaction in its topic. A sink goes no further than its stop point.
   */
  void await(Optional<SourceMark> mark) throws InterruptedException {
    for (Pair pair : pairs) {
      for (SinkSnapshot now = pair.state().read();
          !isDone(pair, now, mark);
          now = pair.state().read()) {
        connectors.refresh();
        Optional<Failure> obstacle = obstacle(pair, now, mark);
        if (obstacle.isPresent()) {
          throw obstacle.get();
        }
        connectors.resumeIfLeftStopped(pair.sink());
        if (mark.isPresent()) {
          connectors.resumeIfLeftStopped(pair.source());
        }
        poller.pause(
            "%s: %s left to apply%s"
                .formatted(
                    pair.sink().name(),
                    Words.count(pair.topic().unread(now.checkpoint()), "record"),
                    pair.state().waitingNote()));
      }
    }
  }

  private static boolean isDone(Pair pair, SinkSnapshot now, Optional<SourceMark> mark) {
    if (now.arrival() != null) {
      return true;
    } else if (mark.isPresent()) {
      return mark.get().isReachedBy(now);
    }
    Remainder rest = pair.topic().after(now.checkpoint());
    return rest == Remainder.NOTHING || rest == Remainder.HALF_UNIT;
  }

  /** The records that the sink has yet to read. */
  long unread(SinkSnapshot sink) {
    return pairOf(sink).topic().unread(sink.checkpoint());
  }

  boolean hasBacklog(SinkSnapshot sink) {
    return pairOf(sink).topic().after(sink.checkpoint()) == Remainder.BACKLOG;
  }

  private Pair pairOf(SinkSnapshot sink) {
    return pairs.stream().filter(pair -> pair.sink().equals(sink.sink())).findAny().orElseThrow();
  }

  @Override
  public void close() {
    for (Pair pair : pairs) {
      pair.state().close();
      pair.topic().close();
    }
  }
}
