package dev.lockstep.testbed.process;

import java.util.function.BooleanSupplier;

/** A server that was started, as a child process or in a container. */
public interface Running {
  /** Waits until it serves, and throws with its log if it never does. */
  void awaitReady(BooleanSupplier ready);

  long pid();

  /** SIGKILL. */
  void kill();

  /** SIGTERM, and a wait for the orderly end. */
  void stop();
}
