package dev.lockstep.common;

import org.apache.kafka.connect.errors.ConnectException;

/**
 * An error that stops the task, since no retry cures it. Its message says what happened, where, and
 * what to do, and holds no password and no row value but keys.
 */
public class Refusal extends ConnectException {
  /**
   * Goes with every SET PERSIST that a message offers, since managed servers deny that statement.
   */
  public static final String IF_MANAGED =
      "On a managed server, use its parameter group or database flags in place of SET PERSIST.";

  private static final long serialVersionUID = 1L;

  public Refusal(String message) {
    super(message);
  }

  public Refusal(String message, Throwable cause) {
    super(message, cause);
  }

  /** The same kind of refusal, with words before its message that say where it arose. */
  public Refusal within(String place) {
    return new Refusal(place + getMessage(), this);
  }
}
