package dev.lockstep.common;

import org.apache.kafka.connect.errors.ConnectException;

/**
 * An error that stops the task, since no retry cures it. Its message says what happened, where, and
 * what to do, and holds no password and no row value but keys.
 */
public class Refusal extends ConnectException {
  private static final long serialVersionUID = 1L;

  public Refusal(String message) {
    super(message);
  }

  public Refusal(String message, Throwable cause) {
    super(message, cause);
  }
}
