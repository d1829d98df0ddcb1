package dev.lockstep.testbed.simulation;

import dev.lockstep.common.sequence.CannotResume;
import dev.lockstep.common.stream.Envelope;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.SplittableRandom;

/**
 * One seeded schedule: steps and faults in a random order, then calm, in which every sink must come
 * to be verified. A sink may stop only for a gap that is real, and is then forced.
 */
final class Simulation {
  private static final int STEPS = 400;
  private static final int CALM_ROUNDS = 40;

  private final Random random;
  private final Flaw flaw;
  private final Tally tally;
  private final History history;
  private final boolean lossy;
  private final int maxTasks;
  private final List<Envelope> topic = new ArrayList<>();

  /** The last is the task that Connect knows of; the others are stale. */
  private final List<ModelSource> sources = new ArrayList<>();

  private final List<ModelSink> sinks = new ArrayList<>();
  private final Map<ModelSink, Integer> joinedAt = new HashMap<>();
  private ModelSource.Offset stored;
  private boolean lostRecords;

  /** Up to this offset, there have been stale tasks. */
  private int staleUntil = -1;

  Simulation(long seed, Flaw flaw, Tally tally) {
    this.random = new Random(new SplittableRandom(seed).nextLong());
    this.flaw = flaw;
    this.tally = tally;
    history = new History(seed % 2 == 0, random);
    lossy = random.nextInt(4) == 0;
    maxTasks = 1 + random.nextInt(4);
    // Half of the schedules begin with a stored offset; in the rest, new streams compete.
    stored = random.nextBoolean() ? new ModelSource.Offset("first", history.head()) : null;
    startTask();
    sinks.add(new ModelSink(history, topic, flaw, tally, 0));
  }

  void run() {
    for (int i = 0; i < STEPS; i++) {
      int who = random.nextInt(10);
      if (who == 0) {
        history.commit(random);
      } else if (who < 8) {
        step(sources.get(random.nextInt(sources.size())));
      } else {
        step(sinks.get(random.nextInt(sinks.size())));
      }
    }
    calm();
  }

  private void startTask() {
    sources.add(new ModelSource(history, topic, random, stored));
  }

  private void step(ModelSource source) {
    boolean stale = sources.indexOf(source) < sources.size() - 1;
    int dice = random.nextInt(100);
    if (dice < 24) {
      source.readTransaction();
    } else if (dice < 46) {
      source.stepView();
    } else if (dice < 79) {
      boolean lost = lossy && random.nextInt(30) == 0;
      lostRecords |= lost;
      source.send(1 + random.nextInt(6), lost);
    } else if (dice < 83) {
      source.heartbeat();
    } else if (dice < 87) {
      source.listTables();
    } else if (dice < 90) {
      source.repeatBatch();
    } else if (dice < 95) {
      stored = source.acknowledged() == null ? stored : source.acknowledged();
    } else if (dice < 96) {
      source.reconnect();
    } else if (dice < 98 || sources.size() == maxTasks) {
      sources.remove(source);
      if (!stale) {
        startTask();
      }
    } else {
      tally.count("stale tasks");
      startTask();
    }
    staleUntil = stale || sources.size() > 1 ? topic.size() : staleUntil;
  }

  private void step(ModelSink sink) {
    int dice = random.nextInt(100);
    if (dice < 55) {
      read(sink, 1 + random.nextInt(40));
    } else if (dice < 78) {
      sink.commit();
    } else if (dice < 84) {
      sink.acknowledge();
    } else if (dice < 90) {
      sink.timeOut();
    } else if (dice < 97 || sinks.size() == 3) {
      tally.count("sink crashes");
      sink.crash();
    } else {
      tally.count("late joiners");
      int at = random.nextInt(topic.size() + 1);
      ModelSink joiner = new ModelSink(history, topic, flaw, tally, at);
      sinks.add(joiner);
      joinedAt.put(joiner, at);
    }
  }

  private void read(ModelSink sink, int records) {
    try {
      sink.read(records);
    } catch (CannotResume refusal) {
      force(sink, refusal.getMessage());
    }
  }

  private void force(ModelSink sink, String why) {
    // A sink that comes in while two tasks run may follow one, and miss what the other stores.
    if (!lostRecords && joinedAt.getOrDefault(sink, Integer.MAX_VALUE) > staleUntil) {
      throw new AssertionError("a sink stopped although nothing was lost: " + why);
    }
    tally.count(lostRecords ? "stops after lost records" : "stops after joining among stale runs");
    sink.startOver(topic.size());
    joinedAt.put(sink, topic.size());
  }

  private void calm() {
    ModelSource source = sources.get(sources.size() - 1);
    for (int round = 0; round < CALM_ROUNDS; round++) {
      while (!source.caughtUp()) {
        source.readTransaction();
      }
      source.listTables();
      for (int i = 0; i < 9; i++) {
        source.stepView();
      }
      source.heartbeat();
      source.send(Integer.MAX_VALUE, false);
      for (ModelSink sink : sinks) {
        read(sink, Integer.MAX_VALUE);
        sink.commit();
        if (sink.hasHole()) {
          force(sink, "no run covers a hole");
        }
      }
      if (sinks.stream().allMatch(ModelSink::isVerifiedAtHead)) {
        return;
      }
    }
    throw new AssertionError("a sink neither stops nor comes to be verified");
  }
}
