package dev.lockstep.sink.destination;

/**
 * Rows that must give way cannot be saved, so they stay. The message is for the table's {@code
 * reason}, and names the ways on.
 */
public final class CannotSave extends Exception {
  private static final long serialVersionUID = 1L;

  public CannotSave(String message) {
    super(message);
  }
}
