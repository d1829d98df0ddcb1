package dev.lockstep.testbed.bench;

import dev.lockstep.testbed.server.MySqlServer;
import java.util.Map;

/** One way of keeping a fresh target of its own equal to the source. */
interface Contender extends AutoCloseable {

  MySqlServer target();

  /** Begins the first copy, and follows the source afterwards. */
  void start();

  /** Whether the first copy is over; asked once each table's last row is on the target. */
  boolean copied();

  /** Returns once whatever follows the copy by itself is over. */
  default void settle() {}

  /** Stops following, so that a backlog builds up. */
  void stop();

  void resume();

  /** Throws if it has failed. */
  void requireHealthy();

  /** Its processes beside the two MySQL servers, by role. */
  Map<String, Long> processes();

  /** The bytes of its records on the broker's disk. */
  long kafkaBytes();

  @Override
  void close();
}
