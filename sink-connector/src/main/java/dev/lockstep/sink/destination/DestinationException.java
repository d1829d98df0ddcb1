package dev.lockstep.sink.destination;

/**
 * The target has failed or cannot be reached. The cause can quote row values, so it is never
 * logged.
 */
public final class DestinationException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  public DestinationException(Exception cause) {
    super("The target has failed", cause);
  }
}
