package dev.lockstep.common;

import org.apache.kafka.connect.errors.ConnectException;

/**
 * A stop that no retry cures. Its message says what happened, where, and what to do, and holds no
 * password and no row value but keys.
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
