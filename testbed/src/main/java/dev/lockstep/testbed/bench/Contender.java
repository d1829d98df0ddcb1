package dev.lockstep.testbed.bench;

import dev.lockstep.testbed.server.MySqlServer;
import java.sql.SQLException;
import java.util.Map;

/** One way of keeping a fresh target of its own equal to the source. */
interface Contender extends AutoCloseable {

  MySqlServer target();

  /** Begins the first copy, and follows the source afterwards. */
  void start();

  /** Returns once the target has every row and every index. */
  void awaitCopy() throws SQLException;

  /** Returns once whatever follows the copy by itself is over. */
  default void settle() throws SQLException {}

  /** Waits out the target's purge and flushing, which would take a core from the next contender. */
  default void awaitIdle() {
    Await.until(() -> Measurement.isIdle(target().pid()));
  }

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
