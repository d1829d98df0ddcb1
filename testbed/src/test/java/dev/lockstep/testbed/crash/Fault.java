package dev.lockstep.testbed.crash;

import dev.lockstep.testbed.kafka.ConnectWorker;
import dev.lockstep.testbed.proxy.TcpProxy;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;

/** What can befall a {@link Rig}. When a fault returns, every process and link is up again. */
enum Fault {
  CUT_SOURCE(7),
  CUT_TARGET(7),
  STALL_SOURCE(5),
  STALL_TARGET(5),
  /** A stall that lasts until the connector gives the connection up. */
  SILENCE_SOURCE(1),
  SILENCE_TARGET(1),
  LOSE_COMMIT_ANSWER(10),
  READ_ONLY_TARGET(4),
  NO_CONNECTION_ON_SOURCE(2),
  NO_CONNECTION_ON_TARGET(2),
  /** The source begins a new stream, so the sink reconciles, often under the next fault. */
  RESET_SOURCE(3),
  /** Needs a standby. */
  FAILOVER(2),
  KILL_SOURCE(4),
  KILL_TARGET(4),
  KILL_BROKER(1),
  KILL_WORKER(2),
  KILL_WORKER_IN_HUGE_TRANSACTION(1),
  /** Needs two workers. */
  FREEZE_WORKER(2);

  private final int share;

  Fault(int share) {
    this.share = share;
  }

  /** Each kind as often as its share. */
  static List<Fault> shuffledDeck(Random random) {
    List<Fault> deck = new ArrayList<>();
    for (Fault fault : values()) {
      deck.addAll(Collections.nCopies(fault.share, fault));
    }
    Collections.shuffle(deck, random);
    return deck;
  }

  void strike(Rig rig) {
    switch (this) {
      case CUT_SOURCE -> cut(rig, rig.sourceLink);
      case CUT_TARGET -> cut(rig, rig.targetLink);
      case STALL_SOURCE -> stall(rig, rig.sourceLink);
      case STALL_TARGET -> stall(rig, rig.targetLink);
      case SILENCE_SOURCE -> silence(rig, rig.sourceLink, "source");
      case SILENCE_TARGET -> silence(rig, rig.targetLink, "target");
      case LOSE_COMMIT_ANSWER ->
          rig.pipeline.await("an answer is lost", rig.targetLink.dropNextCommitAnswer()::isDone);
      case READ_ONLY_TARGET -> rig.spell(rig.target, rig.targetLink, "read_only", "1", "read-only");
      case NO_CONNECTION_ON_SOURCE ->
          rig.spell(rig.source, rig.sourceLink, "max_connections", "1", "error 1040");
      case NO_CONNECTION_ON_TARGET ->
          rig.spell(rig.target, rig.targetLink, "max_connections", "1", "error 1040");
      case RESET_SOURCE -> rig.resetSource();
      case FAILOVER -> rig.failOver();
      case KILL_SOURCE -> {
        rig.source.kill();
        rig.source.restart();
      }
      case KILL_TARGET -> {
        rig.target.kill();
        rig.target.restart();
      }
      case KILL_BROKER -> {
        rig.kafka.kill();
        rig.kafka.restart();
      }
      case KILL_WORKER -> {
        ConnectWorker worker = rig.workerOf(rig.eitherConnector());
        worker.kill();
        worker.restart();
      }
      case KILL_WORKER_IN_HUGE_TRANSACTION -> {
        rig.awaitRecovery();
        ConnectWorker worker = rig.workerOf(rig.eitherConnector());
        rig.enterHugeTransaction();
        worker.kill();
        rig.requireWholeRounds();
        rig.sourceLink.flow();
        worker.restart();
        rig.requireWholeRounds();
      }
      case FREEZE_WORKER -> {
        rig.awaitRecovery();
        rig.freezeWorkerOf(rig.eitherConnector());
      }
    }
  }

  private static void cut(Rig rig, TcpProxy link) {
    rig.pipeline.await("there is a connection to cut", () -> link.connections() > 0);
    link.cut();
  }

  private static void stall(Rig rig, TcpProxy link) {
    link.stall();
    rig.awaitTransfers(5 + rig.random.nextInt(40));
    if (rig.random.nextBoolean()) {
      link.cut();
    }
    link.flow();
  }

  private static void silence(Rig rig, TcpProxy link, String server) {
    rig.awaitRecovery();
    String retry = "Retrying after a failure with the " + server;
    long before = rig.logged(retry);
    link.stall();
    rig.pipeline.await("the silence is noticed", () -> rig.logged(retry) > before);
    link.flow();
  }
}
