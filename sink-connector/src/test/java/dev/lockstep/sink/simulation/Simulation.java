package dev.lockstep.sink.simulation;

import dev.lockstep.common.stream.Request;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.SplittableRandom;
import org.apache.kafka.connect.data.Struct;

/**
 * One seeded schedule: steps and faults in a random order, then calm, in which every sink must come
 * to be verified. A sink may stop only for a gap that is real, and is then forced.
 */
final class Simulation {
  private static final int STEPS = 500;
  private static final int CALM_ROUNDS = 60;

  private final Random random;
  private final Tally tally;
  private final History history;
  private final boolean lossy;
  private final boolean onRequest;
  private final int maxTasks;
  private final List<Struct> topic = new ArrayList<>();

  /** The last is the task that Connect knows of; the others are stale. */
  private final List<ModelSource> sources = new ArrayList<>();

  private final List<SimulatedSink> sinks = new ArrayList<>();
  private Instant now = Instant.parse("2030-01-01T00:00:00Z");
  private ModelSource.Offset stored;
  private boolean lostRecords;

  /** Up to this offset, there have been stale source tasks. */
  private int staleUntil = -1;

  Simulation(long seed, Tally tally) throws InterruptedException {
    this.random = new Random(new SplittableRandom(seed).nextLong());
    this.tally = tally;
    history = new History(seed % 2 == 0, random);
    lossy = random.nextInt(4) == 0;
    onRequest = seed % 3 == 0;
    maxTasks = 1 + random.nextInt(4);
    // Half of the schedules begin with a stored offset; in the rest, new streams compete.
    stored = random.nextBoolean() ? new ModelSource.Offset("first", history.head()) : null;
    startSource();
    addSink(0);
  }

  void run() throws InterruptedException {
    for (int i = 0; i < STEPS; i++) {
      now = now.plusMillis(random.nextInt(50) == 0 ? 11_000 : random.nextInt(20));
      int who = random.nextInt(14);
      if (who == 0) {
        history.commit(random);
      } else if (who < 10) {
        step(sources.get(random.nextInt(sources.size())));
      } else {
        step(sinks.get(random.nextInt(sinks.size())));
      }
    }
    calm();
  }

  private void startSource() throws InterruptedException {
    sources.add(new ModelSource(history, topic, random, () -> now, stored, onRequest));
  }

  private void addSink(int joinAt) {
    // A sink that comes in while two source tasks run may follow one, and miss what the other
    // stores.
    sinks.add(
        new SimulatedSink(
            history,
            topic,
            random,
            () -> now,
            tally,
            joinAt,
            joinedAt -> lostRecords || joinedAt <= staleUntil));
  }

  private void step(ModelSource source) throws InterruptedException {
    boolean stale = sources.indexOf(source) < sources.size() - 1;
    int dice = random.nextInt(200);
    if (dice < 40) {
      source.readTransaction();
    } else if (dice < 110) {
      source.stepChunk();
    } else if (dice < 170) {
      boolean lost = lossy && random.nextInt(30) == 0;
      lostRecords |= lost;
      source.send(1 + random.nextInt(6), lost);
    } else if (dice < 176) {
      source.heartbeat();
    } else if (dice < 180) {
      source.scanAll(Request.Kind.CHECKSUM);
    } else if (dice < 181) {
      source.recopy(History.LAYOUTS.get(random.nextInt(History.LAYOUTS.size())));
    } else if (dice < 187) {
      source.repeatBatch();
    } else if (dice < 195) {
      stored = source.acknowledged() == null ? stored : source.acknowledged();
    } else if (dice < 196) {
      source.reconnect();
    } else if (dice < 198 || sources.size() == maxTasks) {
      sources.remove(source);
      if (!stale) {
        startSource();
      }
    } else {
      tally.count("stale source tasks");
      startSource();
    }
    staleUntil = stale || sources.size() > 1 ? topic.size() : staleUntil;
  }

  private void step(SimulatedSink sink) throws InterruptedException {
    int dice = random.nextInt(100);
    if (dice < 58) {
      sink.step(random.nextInt(20));
    } else if (dice < 66) {
      sink.runJob();
    } else if (dice < 80) {
      serve(sink);
    } else if (dice < 84) {
      sink.trimTopic();
    } else if (dice < 89) {
      sink.loseConnectionSoon();
    } else if (dice < 93) {
      sink.stepFencedTask();
    } else if (dice < 95) {
      sink.damage();
    } else if (dice < 98 || sinks.size() == 3) {
      sink.restart();
    } else {
      tally.count("late joiners");
      addSink(random.nextInt(topic.size() + 1));
    }
  }

  private void serve(SimulatedSink sink) throws InterruptedException {
    for (Request request : sink.takeRequests()) {
      tally.count("requests");
      for (ModelSource source : sources) {
        source.serve(request);
      }
    }
  }

  private void calm() throws InterruptedException {
    sources.subList(0, sources.size() - 1).clear();
    ModelSource source = sources.get(0);
    for (int round = 1; round <= CALM_ROUNDS; round++) {
      while (!source.caughtUp()) {
        source.readTransaction();
      }
      if (round % 5 == 0) {
        // The next pass finds damage, and a gap that no run has covered becomes a stop.
        now = now.plus(Duration.ofHours(2));
        source.scanAll(Request.Kind.CHECKSUM);
      }
      while (source.hasScans()) {
        source.stepChunk();
      }
      source.heartbeat();
      source.send(Integer.MAX_VALUE, false);
      for (SimulatedSink sink : sinks) {
        if (round % 20 == 0) {
          // This gives a repair that was damaged again another try.
          sink.restart();
        }
        for (int i = 0; i < 6; i++) {
          now = now.plusSeconds(2);
          sink.step(topic.size());
          sink.runJob();
        }
        serve(sink);
      }
      if (sinks.stream().allMatch(SimulatedSink::isVerifiedAtHead)) {
        return;
      }
    }
    throw new AssertionError("a sink neither stops nor comes to be verified");
  }
}
