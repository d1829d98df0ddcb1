package dev.lockstep.testbed.joined.simulated;

import dev.lockstep.testbed.joined.History;
import dev.lockstep.testbed.joined.Platform;
import dev.lockstep.testbed.joined.Promise;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;

/**
 * Runs the connectors without servers and without threads. A seeded schedule says which of their
 * threads takes the next step, and adds faults that need no operator.
 */
final class SimulatedPlatform implements Platform {
  static final long GAP_WAIT_MILLIS = 300_000;

  private static final int MOST_STEPS_AT_ONCE = 250;
  private static final int RANDOM_BURSTS = 12;
  private static final int STEPS_PER_BURST = 25;
  private static final int CALM_ROUNDS = 100;
  private static final boolean TRACES = Boolean.getBoolean("trace");

  final Clock clock;
  final Random random;
  final SourceServer server;
  final Kafka kafka;

  private final History history;
  private final Map<String, Integer> tally;
  private final SimulatedSource source;
  private final List<SimulatedSink> sinks = new ArrayList<>();
  private final List<SimulatedPublisher> publishers = new ArrayList<>();
  private Runnable application = () -> {};
  private boolean sourceStandsStill;

  /** {@code tally} counts how often each kind of thing has happened. */
  SimulatedPlatform(History history, Clock clock, Map<String, Integer> tally) {
    this.history = history;
    this.clock = clock;
    this.tally = tally;
    random = history.fork();
    // The connectors get on between the statements of a migration, but the application does not.
    server = new SourceServer(random.nextBoolean(), clock, () -> steps(random.nextInt(12)));
    kafka = new Kafka(this, random.nextInt(6) == 0);
    source = new SimulatedSource(this);
  }

  void note(String who, String what) {
    history.note(who, what);
    count(what);
  }

  /** With {@code -Dtrace=true}, the history also has each record and each commit. */
  void trace(String who, Supplier<String> what) {
    if (TRACES) {
      history.note(who, what.get());
    }
  }

  void count(String what) {
    tally.merge(what, 1, Integer::sum);
  }

  @Override
  public Database database() {
    return server.database();
  }

  @Override
  public Source source() {
    return source;
  }

  @Override
  public Sink addSink(String suffix) {
    sinks.add(new SimulatedSink(this, suffix));
    return sinks.get(sinks.size() - 1);
  }

  @Override
  public Publisher addPublisher() {
    publishers.add(new SimulatedPublisher(this));
    return publishers.get(publishers.size() - 1);
  }

  @Override
  public boolean losesRecords() {
    return kafka.losesRecords;
  }

  @Override
  public void whileWriting(Runnable write, Runnable work) {
    application = write;
    work.run();
    application = () -> {};
  }

  @Override
  public void letRun() {
    // A source that stands still for a while lets DDL and writes pile up behind its copies.
    sourceStandsStill = random.nextInt(3) == 0;
    for (int left = random.nextInt(MOST_STEPS_AT_ONCE); left > 0; left--) {
      int dice = random.nextInt(200);
      if (dice < 6) {
        application.run();
      } else if (dice < 8) {
        source.fault();
      } else if (dice < 14) {
        sinks.get(random.nextInt(sinks.size())).fault();
      } else if (dice < 15) {
        clock.advance(random.nextInt(11_000));
      } else {
        steps(1);
      }
    }
  }

  private void steps(int count) {
    for (int i = 0; i < count; i++) {
      clock.advance(random.nextInt(6));
      int who = random.nextInt(40);
      if (who < 30) {
        if (!sourceStandsStill) {
          source.step();
        }
      } else if (who < 39 && !sinks.isEmpty()) {
        sinks.get(who % sinks.size()).step();
      } else {
        publishers.forEach(SimulatedPublisher::step);
      }
    }
  }

  /**
   * No new fault comes during a wait. It begins with single steps, so that it may end with much
   * still under way. Then each connector does all that it can, in ever longer rounds.
   */
  @Override
  public void await(String what, BooleanSupplier condition) {
    if (kafka.losesRecords) {
      // Without a stored offset, the tasks that this leaves behind begin streams that compete.
      letRun();
    }
    source.endStaleTasks();
    sourceStandsStill = false;
    for (int round = -RANDOM_BURSTS; !condition.getAsBoolean(); round++) {
      if (round == CALM_ROUNDS) {
        throw new AssertionError(Promise.EVERYTHING_ENDS + ": waited in vain until " + what);
      } else if (round < 0) {
        steps(STEPS_PER_BURST);
      } else {
        application.run();
        clock.advance(100L * round * round + 100);
        source.catchUp();
        sinks.forEach(SimulatedSink::catchUp);
        publishers.forEach(SimulatedPublisher::step);
      }
    }
  }
}
